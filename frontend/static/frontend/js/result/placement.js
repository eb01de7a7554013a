import { COLOURS, drawOutline } from "./outlines.js";

/** Each landmark's label and colour, in the order in which a reader places them. */
export const LANDMARKS = {
  head_centre: { label: "Head centre", colour: COLOURS.head },
  head_edge: { label: "Head edge", colour: COLOURS.head },
  ilium_cranial: { label: "Ilium, cranial", colour: COLOURS.ilium },
  ilium_caudal: { label: "Ilium, caudal", colour: COLOURS.ilium },
  rim: { label: "Bony rim", colour: COLOURS.roof },
  lower_limb: { label: "Lower limb", colour: COLOURS.roof },
  labrum: { label: "Labrum", colour: COLOURS.labrum },
};
/** @typedef {keyof typeof LANDMARKS} Name */
/** @typedef {Partial<Record<Name, number[] | null>>} Points Each is column and row. */
const NAMES = /** @type {Name[]} */ (Object.keys(LANDMARKS));

/** The landmarks of one frame while a reader places them. Its public fields survive JSON. */
export class Placement {
  /** @type {Points} */
  points = {};
  /** The points that came from the model's fit. @type {Points} */
  modelPoints = {};
  hasLabrum = true;
  frame = 1;

  /** @param {Partial<Placement>} fields */
  constructor(fields) {
    Object.assign(this, structuredClone(fields));
  }

  /** Start from the model's fit on `frame`. Whatever it lacks stays unplaced. @param {number} frame @param {import("./outlines.js").Outline} [outline] */
  static fromOutline(frame, outline) {
    if (!outline) return new Placement({ frame });
    const { head_centre: centre, head_radii: radii, ilium, roof, labrum } = outline;
    const points = {
      head_centre: centre,
      head_edge: [centre[0], centre[1] - radii[1]],
      ilium_cranial: ilium?.[0],
      ilium_caudal: ilium?.[1],
      rim: labrum?.[0] ?? roof?.[0],
      lower_limb: roof?.[1],
      labrum: labrum?.[1],
    };
    const hasLabrum = Boolean(labrum) || !roof;
    return new Placement({ frame, points, modelPoints: { ...points }, hasLabrum });
  }

  /** @param {Points & {frame: number}} saved A stored measurement's landmarks. */
  static fromSaved({ frame, ...points }) {
    return new Placement({ frame, points, hasLabrum: Boolean(points.labrum) });
  }

  get names() {
    return NAMES.filter((name) => name !== "labrum" || this.hasLabrum);
  }

  get placedNames() {
    return this.names.filter((name) => this.points[name]);
  }

  /** The first landmark that is still to be placed. */
  get missingName() {
    return this.names.find((name) => !this.points[name]);
  }

  /** Whether the reader has placed or moved any landmark. */
  get hasOwnPoint() {
    return this.placedNames.some(
      (name) => !isSamePoint(this.getPoint(name), this.modelPoints[name]),
    );
  }

  /** @param {Name} name A placed landmark. */
  getPoint(name) {
    return /** @type {number[]} */ (this.points[name]);
  }

  /** The head's edge moves with its centre. @param {Name} name @param {number[]} point */
  setPoint(name, point) {
    const { head_centre: centre, head_edge: edge } = this.points;
    if (name === "head_centre" && centre && edge)
      this.points.head_edge = edge.map((value, axis) => value + point[axis] - centre[axis]);
    this.points[name] = point;
  }

  /** The landmarks as the API takes them. */
  toLandmarks() {
    const points = NAMES.map((name) => [
      name,
      this.names.includes(name) ? this.points[name] : null,
    ]);
    return { frame: this.frame, ...Object.fromEntries(points) };
  }

  /** @param {CanvasRenderingContext2D} context @param {import("../viewer/viewer.js").Viewer} viewer @param {Name} [selectedName] */
  draw(context, { stage, picture: { aspect } }, selectedName) {
    const { head_centre: centre, head_edge: edge, ...points } = this.toLandmarks();
    const radius =
      centre && edge ? Math.hypot(edge[0] - centre[0], (edge[1] - centre[1]) * aspect) : 0;
    const getSegment = (/** @type {Name} */ start, /** @type {Name} */ end) =>
      points[start] && points[end] ? [points[start], points[end]] : null;
    drawOutline(context, stage, {
      frame: this.frame,
      head_centre: centre ?? [0, 0],
      head_radii: [radius, radius / aspect],
      ilium: getSegment("ilium_cranial", "ilium_caudal"),
      roof: getSegment("rim", "lower_limb"),
      labrum: getSegment("rim", "labrum"),
    });
    context.font = "13px system-ui";
    context.strokeStyle = "#000";
    context.lineWidth = 3;
    for (const name of this.placedNames) {
      const [x, y] = stage.toScreen(this.getPoint(name));
      context.fillStyle = LANDMARKS[name].colour;
      context.beginPath();
      context.arc(x, y, name === selectedName ? 8 : 5, 0, 2 * Math.PI);
      context.stroke();
      context.fill();
      context.strokeText(LANDMARKS[name].label, x + 11, y + 18);
      context.fillText(LANDMARKS[name].label, x + 11, y + 18);
    }
  }
}

/** Equal but for the rounding error of a move and its reverse. @param {number[]} point @param {number[] | null} [other] */
function isSamePoint(point, other) {
  return other ? Math.hypot(point[0] - other[0], point[1] - other[1]) < 1e-6 : false;
}
