import { onDrag } from "../dom.js";

const WHEEL_NOTCH = 40;
const PIXELS_PER_FRAME = 4;

/** Mouse, wheel and touch on the large canvas. @param {import("./viewer.js").Viewer} viewer */
export function listenForGestures(viewer) {
  const { stage } = viewer;
  const { canvas } = stage;
  let scrolled = 0;
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("dblclick", (event) => viewer.aim(stage.toPicture(event)));
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      if (event.ctrlKey) {
        stage.zoomBy(Math.exp(-event.deltaY / 400), [event.offsetX, event.offsetY]);
        return viewer.redraw();
      }
      // A mouse wheel's notch is one frame; a touchpad's many small steps add up to one.
      scrolled += event.deltaMode ? event.deltaY * WHEEL_NOTCH : event.deltaY;
      if (Math.abs(scrolled) < WHEEL_NOTCH) return;
      viewer.go(viewer.frame + Math.sign(scrolled));
      scrolled = 0;
    },
    { passive: false },
  );

  /** @type {{middle: number[], apart: number} | null} */
  let pinch = null;
  let pinched = false;
  canvas.addEventListener("touchmove", ({ touches }) => {
    if (touches.length !== 2) return;
    const { left, top } = canvas.getBoundingClientRect();
    const [a, b] = touches;
    const middle = [(a.clientX + b.clientX) / 2 - left, (a.clientY + b.clientY) / 2 - top];
    const apart = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (pinch) {
      stage.panBy(middle[0] - pinch.middle[0], middle[1] - pinch.middle[1]);
      stage.zoomBy(apart / pinch.apart, middle);
      viewer.redraw();
    }
    pinch = { middle, apart };
  });
  canvas.addEventListener("touchstart", ({ touches }) => {
    pinch = null;
    pinched = touches.length > 1;
  });

  onDrag(canvas, (down) => {
    pinched = false;
    const grabbed = down.button === 0 && !down.shiftKey && viewer.grab?.(down);
    if (grabbed) return grabbed;
    const start = { frame: viewer.frame, pan: stage.pan, greys: viewer.greys };
    return (move) => {
      const [x, y] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if (pinched) return;
      if (down.button === 2) viewer.setGreys(start.greys[0] + x, start.greys[1] + y / 2);
      else if (down.button === 1 || down.shiftKey) stage.pan = [start.pan[0] + x, start.pan[1] + y];
      else viewer.go(start.frame + Math.trunc((x + y) / PIXELS_PER_FRAME));
      viewer.redraw();
    };
  });
}
