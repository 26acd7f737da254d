// The playground's colours, and the painting of a grid of them.

/** @typedef {[red: number, green: number, blue: number]} Colour */

/** @type {Colour[]} The first two also stand for negative and positive. */
const CLASS_COLOURS = [
  [230, 120, 30],
  [20, 130, 200],
  [0, 158, 115],
  [204, 121, 167],
  [200, 180, 40],
  [120, 90, 200],
  [120, 120, 120],
];

/** @param {number} shade */
function colourOf(shade, isClass = false) {
  const [negative, positive] = CLASS_COLOURS;
  if (isClass) return CLASS_COLOURS[shade % CLASS_COLOURS.length];
  return shade < 0 ? negative : positive;
}

/**
 * One pixel for each point of Python's grid. The browser smooths between them.
 * @param {HTMLCanvasElement} canvas
 * @param {SetUp} setUp
 * @param {(number | null)[]} shades Null leaves a pixel clear.
 * @param {(shade: number) => [...Colour, opacity: number]} pixelOf
 */
function paintGrid(canvas, { features, side }, shades, pixelOf) {
  const width = features.length === 2 ? side : shades.length;
  const image = new ImageData(width, shades.length / width);
  shades.forEach((shade, i) => {
    if (shade === null) return;
    const [red, green, blue, opacity] = pixelOf(shade);
    image.data.set([red, green, blue, 255 * opacity], 4 * i);
  });
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}
