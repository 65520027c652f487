// Zero marks the room that a short profile leaves in its image.
for (const canvas of document.querySelectorAll("#timelines canvas")) {
  const grays = Uint8Array.from(atob(canvas.dataset.pixels), (byte) => byte.charCodeAt(0));
  const image = new ImageData(canvas.width, canvas.height);
  grays.forEach((gray, place) => image.data.set([gray, gray, gray, gray ? 255 : 0], 4 * place));
  canvas.getContext("2d").putImageData(image, 0, 0);
}
