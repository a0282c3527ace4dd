// Usage: node nut.cjs RUNS. Prints the times of nut.js and sharp, and their last picture.

const { screen } = require("@nut-tree-fork/nut-js");
const sharp = require("sharp");

/** Given four channels, sharp would take the fourth for alpha. @param {Buffer} bgrx */
function toRgb(bgrx) {
  const rgb = Buffer.allocUnsafe((bgrx.length / 4) * 3);
  for (let from = 0, to = 0; from < bgrx.length; from += 4, to += 3) {
    rgb[to] = bgrx[from + 2];
    rgb[to + 1] = bgrx[from + 1];
    rgb[to + 2] = bgrx[from];
  }
  return rgb;
}

/** @param {number} runs */
async function main(runs) {
  const times = [];
  let text = "";
  for (let run = 0; run <= runs; run++) {
    const began = performance.now();
    const { data, width, height } = await screen.grab();
    // sharp has no Hamming filter. The linear one reads as many pixels.
    const small = sharp(toRgb(data), { raw: { width, height, channels: 3 } }).resize(1280, 720, { kernel: "linear" });
    text = (await small.jpeg({ quality: 75, optimiseCoding: false }).toBuffer()).toString("base64");
    times.push(performance.now() - began);
  }
  console.log(JSON.stringify([times.slice(1), text]));
}

main(Number(process.argv[2]));
