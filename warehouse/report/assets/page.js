// Draws each figure, and again when its colouring changes. data-state is drawing, drawn or failed.
(async () => {
  const { figures, datasets } = JSON.parse(document.getElementById("drawings").textContent);
  const shown = new Map();

  async function draw(figure) {
    const choice = figure.querySelector("select")?.selectedIndex ?? 0;
    const chosen = figures[figure.dataset.number][choice];
    const spec = { ...chosen.spec, datasets: Object.fromEntries(chosen.datasets.map((name) => [name, datasets[name]])) };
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
