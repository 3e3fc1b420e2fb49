// The mouse, a pen and fingers on the stage: pointing, clicking, dragging and pinching.
/* global viewer */
"use strict";

{
  const { stage } = viewer, DOUBLE_TAP_MS = 350;
  /** The last event of each pointer that is down. */
  const down = new Map();
  /** While one pointer is down: whether it has moved, and what the scene took hold of, if anything. */
  let press = null;
  /** A press that ended where it began. It acts on the `click` that follows, which alone knows if it is a second one. */
  let tap = null, lastTap = null;
  const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  const onButton = (event) => event.target.closest("button");

  const hover = (position, event) => viewer.scene?.hover?.(position, event);

  const pinch = (event) => {
    const before = down.get(event.pointerId), other = [...down.values()].find((last) => last !== before);
    const middle = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
    viewer.panBy((before.clientX - event.clientX) / 2, (before.clientY - event.clientY) / 2);
    viewer.zoomBy(apart(event, other) / (apart(before, other) || 1), viewer.positionOf(middle));
  };

  stage.onpointerdown = (event) => {
    tap = null;
    if (!viewer.scene || event.button !== 0 || onButton(event)) return;
    stage.setPointerCapture(event.pointerId);
    press?.grip?.cancel();
    down.set(event.pointerId, event);
    press = down.size > 1 ? null : { moved: false, scene: viewer.scene.photograph, grip: viewer.scene.grab?.(viewer.positionOf(event), event) };
  };

  stage.onpointermove = (event) => {
    const before = down.get(event.pointerId);
    if (!viewer.scene) return;
    if (!before) return hover(onButton(event) ? null : viewer.positionOf(event), event);
    if (press && !press.moved && apart(event, before) < (event.pointerType === "mouse" ? 4 : 10)) return;
    if (down.size > 1) pinch(event);
    else if (press?.grip) press.grip.move(viewer.positionOf(event));
    else viewer.panBy(before.clientX - event.clientX, before.clientY - event.clientY);
    if (press) press.moved = true;
    down.set(event.pointerId, event);
  };

  stage.onpointerup = stage.onpointercancel = (event) => {
    const whole = event.type === "pointerup" && press?.scene === viewer.scene?.photograph;
    if (press?.grip) press.grip[whole && press.moved ? "drop" : "cancel"]();
    else if (whole && press && !press.moved) tap = event;
    down.delete(event.pointerId);
    press = null;
  };

  stage.onclick = (event) => {
    if (!tap || !viewer.scene) return;
    // Not every browser counts the taps of a finger.
    const quick = tap.pointerType === "touch" && lastTap && tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS && apart(tap, lastTap) < 24;
    if (event.detail <= 1 && !quick) viewer.scene.click?.(viewer.positionOf(tap), tap);
    [lastTap, tap] = [tap, null];
  };

  stage.onpointerleave = (event) => hover(null, event);
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (viewer.scene) viewer.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), viewer.positionOf(event));
  }, { passive: false });
}
