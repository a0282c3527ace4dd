// A device's screen as it is now.

/** @import { LiveFrame, Point } from "api" */
/** @import { Remote } from "./input.js" */
/** @import { Inspection } from "./inspector.js" */

import { send } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useAbortable } from "../lib/hooks.js";
import { follow } from "../lib/polling.js";
import { h, useRef, useState } from "../lib/preact.js";
import { useScreenInput } from "./input.js";
import { ElementBoxes } from "./inspector.js";

const CONNECTING = "Connecting to the screen…";

/**
 * It is hidden while it has no device.
 * @param {{ device?: string | null, fps: number, inspection?: Inspection, remote?: Remote }} props
 */
export function Screen({ device, fps, inspection, remote }) {
  const { frame, remark } = useFrames(device, fps);
  const image = useRef(/** @type {HTMLImageElement | null} */ (null));
  const { width, height } = frame?.screen ?? { width: 1, height: 1 };
  const isInspected = !!inspection?.isOpen;

  /** The device's pixel under the pointer, or the nearest. @param {MouseEvent} event @returns {Point} */
  const pointOf = ({ clientX, clientY }) => {
    const box = image.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
    return {
      x: pixelAt((clientX - box.left) / box.width, width),
      y: pixelAt((clientY - box.top) / box.height, height),
    };
  };
  const input = useScreenInput(remote, { isShown: !remark, isInspected, pointOf });

  return h(
    "div",
    { class: "screen", hidden: !device },
    h(
      "div",
      {
        ...input,
        class: ["frame", remote?.isEnabled && "controlled", isInspected && "inspected"].filter(Boolean).join(" "),
        hidden: !!remark,
        onClick: (event) => isInspected && inspection.chooseAt(pointOf(event)),
      },
      h("img", {
        ref: image,
        src: frame && `data:image/jpeg;base64,${frame.image}`,
        alt: "The live screen",
        draggable: false,
      }),
      // What is drawn here is in the pixels that targets use.
      h(
        "svg",
        { class: "overlay", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
        isInspected && h(ElementBoxes, { inspection }),
      ),
    ),
    remark && h("p", { class: "blank" }, remark),
  );
}

/**
 * Gives the last frame, and a remark for as long as that is not the screen as it is now.
 * @param {string | null | undefined} name
 * @param {number} fps
 */
function useFrames(name, fps) {
  const [frame, setFrame] = useState(/** @type {LiveFrame | undefined} */ (undefined));
  const [remark, setRemark] = useState(/** @type {string | undefined} */ (CONNECTING));
  useAbortable(
    (following) => {
      setRemark(CONNECTING);
      if (!name) return;
      const query = { fps, max_edge: 1600, quality: 70 };
      follow(
        following,
        (signal) => send("GET /v1/devices/{name}/frames", { path: { name }, query, signal }),
        (events) => {
          const { type, data } = events[events.length - 1];
          if (type !== "frame") return setRemark(sentence(JSON.parse(data).detail));
          setFrame(JSON.parse(data));
          setRemark(undefined);
        },
        // An old picture must not take clicks.
        () => following.aborted || setRemark(CONNECTING),
      );
    },
    [name, fps],
  );
  return { frame, remark };
}

/** @param {number} share @param {number} length */
function pixelAt(share, length) {
  return Math.max(0, Math.min(length - 1, Math.floor(share * length)));
}
