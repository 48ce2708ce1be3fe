// Things that leave the viewer: downloads, the clipboard, a chart as a picture, a run as one page.

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {string} text
 * @param {HTMLElement} within
 */
export async function copy(text, within) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP, as a cluster's often is, has no clipboard API.
    const field = Object.assign(document.createElement("textarea"), { value: text, className: "visually-hidden" });
    within.append(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    if (!isCopied) throw new Error("The browser did not allow copying.");
  }
}

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "opacity"];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor", "paint-order"];

/**
 * A chart as it looks now, with its title above it and its legend below.
 * @param {SVGSVGElement} chart
 * @param {string} title
 * @param {"svg" | "png"} kind
 * @returns {Promise<Blob>}
 */
export async function chartImage(chart, title, kind) {
  const [margin, titleHeight] = [12, 28];
  const legend = legendOf(chart);
  const legendTop = margin + titleHeight + chart.clientHeight;
  const [width, height] = [chart.clientWidth + 2 * margin, legendTop + legend.height + margin];
  const copied = /** @type {SVGSVGElement} */ (chart.cloneNode(true));
  const originals = chart.querySelectorAll("*");
  copied.querySelectorAll("*").forEach((node, at) => {
    const style = getComputedStyle(originals[at] ?? chart);
    for (const name of node.tagName === "text" ? [...PAINT, ...TYPE] : PAINT)
      node.setAttribute(name, style.getPropertyValue(name));
  });
  copied.querySelectorAll(".pointer-mark").forEach((node) => node.remove());
  const { color, fontFamily, backgroundColor } = getComputedStyle(chart);
  const group = element("g", { transform: `translate(${margin} ${margin + titleHeight})` }, ...copied.children);
  const heading = {
    x: margin,
    y: margin + 14,
    fill: color,
    "font-family": fontFamily,
    "font-size": 14,
    "font-weight": 600,
  };
  const picture = element(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    element("rect", { width, height, fill: backgroundColor }),
    element("text", heading, title),
    group,
    element("g", { transform: `translate(${margin} ${legendTop})` }, ...legend.entries),
  );
  // XML has no way to write these characters, and one of them would make the file unreadable.
  const source = new XMLSerializer().serializeToString(picture).replace(/[^\t\n\r\u0020-\ufffd]/g, "\ufffd");
  if (kind === "svg") return new Blob([source], { type: "image/svg+xml" });

  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(source)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(2 * width, 2 * height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}

/**
 * A sample of each line's stroke, and its name, in as many rows as the chart's width needs.
 * @param {SVGSVGElement} chart
 */
function legendOf(chart) {
  const [rowHeight, sampleWidth, gap] = [20, 22, 16];
  let [x, y] = [0, rowHeight];
  const entries = [...(chart.closest(".chart")?.querySelectorAll(".legend li") ?? [])].map((item) => {
    const { color, fontFamily, fontSize } = getComputedStyle(item);
    const swatch = getComputedStyle(item.querySelector(".swatch") ?? item);
    const width = sampleWidth + item.scrollWidth;
    if (x > 0 && x + width > chart.clientWidth) [x, y] = [0, y + rowHeight];
    const stroke = { stroke: swatch.borderTopColor, "stroke-dasharray": swatch.getPropertyValue("--dash") || "none" };
    const entry = element(
      "g",
      { transform: `translate(${x} ${y})` },
      element("path", { d: `M0 -4h${sampleWidth}`, "stroke-width": 2, ...stroke }),
      element(
        "text",
        { x: sampleWidth + 5, fill: color, "font-family": fontFamily, "font-size": fontSize },
        item.textContent,
      ),
    );
    x += width + gap;
    return entry;
  });
  return { entries, height: y };
}

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function element(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  node.append(...children);
  return node;
}
