// Draws each figure, and again when its colouring changes. data-state is drawing, drawn or failed.
(async () => {
  const { figures, datasets } = JSON.parse(document.getElementById("drawings").textContent);
  const shown = new Map();

  // A chart looks up each sample's shade in a data set, and encodes it. See colouring.py.
  function recolour(part, colouring) {
    if (part === null || typeof part !== "object") return;
    Object.values(part).forEach((each) => recolour(each, colouring));
    if (part.fields?.includes?.("shade")) part.data = { name: colouring.dataset, format: { type: "json" } };
    if (part.field === "shade_text") part.title = colouring.tooltip;
    if (part.encoding?.color?.field === "shade") {
      const others = Object.entries(part.encoding).filter(([, channel]) => channel.field !== "shade");
      const channels = colouring.channels[part.mark.type] ?? colouring.channels.other;
      part.encoding = { ...Object.fromEntries(others), ...channels };
    }
  }

  async function draw(figure) {
    const { spec, datasets: names, colourings } = structuredClone(figures[figure.dataset.number]);
    const colouring = colourings[figure.querySelector("select")?.selectedIndex ?? 0];
    if (colouring) {
      recolour(spec, colouring);
      names.push(colouring.dataset);
    }
    spec.datasets = Object.fromEntries(names.map((name) => [name, datasets[name]]));
    const holder = figure.querySelector(".chart");
    figure.dataset.state = "drawing";
    try {
      shown.get(figure)?.finalize();
      const options = {
        mode: "vega-lite",
        renderer: "svg",
        // Interpreting expressions needs no eval, which the page's policy forbids.
        ast: true,
        actions: { export: true, source: false, compiled: false, editor: false },
        scaleFactor: { png: 3 },
        downloadFileName: figure.dataset.name,
      };
      shown.set(figure, await vegaEmbed(holder, spec, options));
      figure.dataset.state = "drawn";
    } catch (error) {
      holder.textContent = `This figure could not be drawn: ${error.message}`;
      figure.dataset.state = "failed";
      console.error(error);
    }
  }

  for (const figure of document.querySelectorAll("figure")) {
    figure.querySelector("select")?.addEventListener("change", () => draw(figure));
    await draw(figure);
    // Let the reader scroll while the rest are drawn.
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.state = "drawn";
})();
