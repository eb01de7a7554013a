import { call, pause } from "../api.js";
import { element } from "../dom.js";
import { Frames } from "../viewer/frames.js";
import { bind } from "../viewer/keys.js";
import { Viewer } from "../viewer/viewer.js";
import { Editor } from "./editor.js";
import { showGlobe } from "./globe.js";
import { drawOutline } from "./outlines.js";

const { scan, user, picture, result, curve, landmarks, ...data } = JSON.parse(
  element("#data").textContent,
);
/** @type {Map<number, import("./outlines.js").Outline>} */
const outlines = new Map(
  data.outlines.map((/** @type {{frame: number}} */ outline) => [outline.frame, outline]),
);
const best = result?.best_frame ?? (picture.frames + 1) >> 1;
let outlined = true;

const viewer = new Viewer();
viewer.open(new Frames(picture, landmarks?.frame ?? best));
viewer.curve = curve;
viewer.range = { first: result?.first_frame, last: result?.last_frame, best: result?.best_frame };
const editor =
  document.querySelector("#editor") &&
  new Editor(viewer, outlines, { scan, user, saved: landmarks });
viewer.overlays.push((context, stage) => {
  const outline = outlines.get(viewer.frame);
  if (outline && outlined && !editor?.isOpen) drawOutline(context, stage, outline);
});
const onBest = outlines.get(best);
if (onBest) viewer.aim(onBest.head_centre);

bind([
  { keys: ["b"], help: "Go to the best frame", run: () => viewer.go(best) },
  {
    keys: ["o"],
    help: "Hide or show the lines",
    run: () => {
      outlined = !outlined;
      viewer.redraw();
    },
  },
]);

const globe = document.querySelector("#globe");
if (globe instanceof HTMLCanvasElement) showGlobe(globe, result.fhc3d_pct);

while (document.querySelector("#awaiting")) {
  await pause(500);
  const latest = await call("GET", `scans/${scan}/`).catch(() => null);
  if (latest?.score || latest?.error) {
    location.reload();
    break;
  }
}
