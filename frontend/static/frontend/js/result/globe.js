import { clamp, freshPen, onDrag } from "../dom.js";
import { ARROWS, STEPS } from "../viewer/keys.js";

const [RINGS, SECTORS] = [10, 36];
const [COVERED, FREE] = [
  [95, 211, 160],
  [120, 170, 215],
];

/**
 * The femoral head cut by the iliac plane, with its covered part in green. Depth is `y`.
 * @param {HTMLCanvasElement} canvas @param {number} fhc3d In per cent.
 */
export function showGlobe(canvas, fhc3d) {
  // The cubic FHC3D = c²(3 − 2c), solved for the plane's depth below the centre of a unit sphere.
  const depth = 2 * Math.sin(Math.asin(1 - fhc3d / 50) / 3);
  const cut = Math.acos(clamp(depth, -1, 1));
  let [yaw, pitch] = [0.5, 0.3];

  /** @param {number[]} point */
  function turn([x, y, z]) {
    const [across, toward] = [
      x * Math.cos(yaw) + z * Math.sin(yaw),
      z * Math.cos(yaw) - x * Math.sin(yaw),
    ];
    return [
      across,
      y * Math.cos(pitch) + toward * Math.sin(pitch),
      toward * Math.cos(pitch) - y * Math.sin(pitch),
    ];
  }

  function draw() {
    const { context, width, height } = freshPen(canvas);
    const size = 0.38 * Math.min(width / 1.6, height);
    /** @param {number[][]} corners @param {string} colour */
    const fill = (corners, colour, seam = colour) => {
      context.beginPath();
      for (const [x, y] of corners) context.lineTo(width / 2 + size * x, height / 2 + size * y);
      context.closePath();
      [context.fillStyle, context.strokeStyle] = [colour, seam];
      context.fill();
      context.stroke();
    };
    /** @param {number} from @param {number} to @param {number[]} colour */
    const cap = (from, to, colour) => {
      for (let ring = 0; ring < RINGS; ring++) {
        for (let sector = 0; sector < SECTORS; sector++) {
          const corners = [
            [0, 0],
            [1, 0],
            [1, 1],
            [0, 1],
          ].map(([down, round]) => {
            const [polar, azimuth] = [
              from + ((to - from) * (ring + down)) / RINGS,
              (2 * Math.PI * (sector + round)) / SECTORS,
            ];
            return turn([
              Math.sin(polar) * Math.cos(azimuth),
              Math.cos(polar),
              Math.sin(polar) * Math.sin(azimuth),
            ]);
          });
          const facing = corners.reduce((sum, corner) => sum + corner[2], 0) / 4;
          if (facing > 0)
            fill(corners, `rgb(${colour.map((value) => value * (0.35 + 0.65 * facing))})`);
        }
      }
    };
    const parts = [
      () => cap(0, cut, COVERED),
      () =>
        fill(
          [
            [-1.9, -1.2],
            [1.3, -1.2],
            [1.3, 1.2],
            [-1.9, 1.2],
          ].map(([x, z]) => turn([x, depth, z])),
          "#f0e44230",
          "#f0e442",
        ),
      () => cap(cut, Math.PI, FREE),
    ];
    for (const part of pitch > 0 ? parts : parts.reverse()) part();
    context.font = "13px system-ui";
    context.fillStyle = `rgb(${COVERED})`;
    context.fillText(`Covered: ${fhc3d.toFixed(1)} % of the volume`, 8, height - 8);
  }

  /** @param {number} across @param {number} down */
  function set(across, down) {
    [yaw, pitch] = [across, clamp(down, -1.5, 1.5)];
    draw();
  }

  onDrag(canvas, (down) => {
    const start = [yaw, pitch];
    return (move) =>
      set(
        start[0] + (move.clientX - down.clientX) / 80,
        start[1] + (move.clientY - down.clientY) / 80,
      );
  });
  canvas.addEventListener("keydown", (event) => {
    const step = STEPS[ARROWS.indexOf(event.key)];
    if (!step) return;
    event.preventDefault();
    set(yaw + step[0] / 8, pitch + step[1] / 8);
  });
  new ResizeObserver(draw).observe(canvas);
}
