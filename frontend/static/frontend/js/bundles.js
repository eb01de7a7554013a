/** What goes up in one request: a file, a header with its data, or a folder of frames. */
/** @typedef {{name: string, files: File[]}} Bundle */

/** These are whole scans. Any other file in a folder may be one frame of a series. */
const WHOLE = /\.(nii|gz|nrrd|mha|mat|mp4|mov|avi|b8|b32|zip)$/i;
const HEADER = /\.(mhd|nhdr)$/i;
const DATA = /\.(z?raw|raw\.gz)$/i;
const NOT_A_SCAN = /^\.|^Thumbs\.db$|\.(csv|xlsx|txt|json|md|pdf)$/i;
const LARGEST_FRAME = 8e6;

/** @param {File[]} files @param {string} [folder] @returns {Bundle[]} */
export function fromFiles(files, folder = "") {
  const stem = (/** @type {File} */ file) => file.name.replace(HEADER, "").replace(DATA, "");
  const headers = files.filter((file) => HEADER.test(file.name));
  const pairs = headers.map((header) => [
    header,
    ...files.filter(
      (file) => DATA.test(file.name) && (headers.length === 1 || stem(file) === stem(header)),
    ),
  ]);
  const rest = files.filter((file) => !pairs.flat().includes(file));
  const frames = rest.filter(
    (file) => folder && !WHOLE.test(file.name) && file.size < LARGEST_FRAME,
  );
  const together = new Set(frames.length > 1 ? frames : []);
  return [
    ...[...pairs, ...rest.filter((file) => !together.has(file)).map((file) => [file])].map(
      (group) => ({ name: folder + group[0].name, files: group }),
    ),
    ...(together.size ? [{ name: folder, files: frames }] : []),
  ];
}

/** @param {DataTransfer} transfer */
export async function fromDrop(transfer) {
  // The entries must be taken before the first await, which ends the event.
  const entries = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => item.webkitGetAsEntry());
  const loose = [...transfer.files].filter((_, index) => !entries[index]?.isDirectory);
  const folders = await Promise.all(
    entries
      .filter((entry) => entry?.isDirectory)
      .map((entry) => fromFolder(/** @type {FileSystemDirectoryEntry} */ (entry))),
  );
  return [...fromFiles(loose), ...folders.flat()];
}

/** @param {FileSystemDirectoryEntry} folder @returns {Promise<Bundle[]>} */
async function fromFolder(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  for (let some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length;)
    entries.push(...some);
  const wanted = entries.filter((entry) => !NOT_A_SCAN.test(entry.name));
  const files = wanted
    .filter((entry) => entry.isFile)
    .map(
      (entry) =>
        new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail)),
    );
  const below = wanted
    .filter((entry) => entry.isDirectory)
    .map((entry) => fromFolder(/** @type {FileSystemDirectoryEntry} */ (entry)));
  return [
    ...fromFiles(await Promise.all(files), `${folder.fullPath.slice(1)}/`),
    ...(await Promise.all(below)).flat(),
  ];
}
