// ---- In a browser ----

async function* chunksOf(file) {
  for (let at = 0; at < file.size; at += 2 ** 18) yield new Uint8Array(await file.slice(at, at + 2 ** 18).arrayBuffer());
}

function runPage() {
  const form = document.querySelector("form");
  const [bundle, head, pin, card, panel, cardPanel, notice] =
    ["bundle", "head", "pin", "card", "result", "card-result", "notice"].map((id) => document.getElementById(id));
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  const prose = (tag, words) =>
    element(tag, ...words.split("`").map((part, at) => (at % 2 ? element("code", part) : part)));
  const list = (items, write) => element("ul", ...items.map((item) => write("li", item)));
  const show = (where, status, ...children) => {
    where.className = status;
    where.ariaBusy = String(status === "running");
    where.replaceChildren(...children);
  };
  let newest = 0;

  function showResult(where, result) {
    const { title, summary, facts, lists, holdings } = inWords(result);
    const rows = facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
    show(where, result.status, element("h2", title), prose("p", summary), ...(rows.length ? [element("dl", ...rows)] : []),
      ...(holdings ? holdingsOnPage(holdings) : []),
      ...lists.flatMap(([heading, items]) => [element("h3", heading), list(items, prose)]));
  }

  function holdingsOnPage({ lead, incidents, builds }) {
    const entry = ({ name, lines }) => element("div", element("h4", name), list(lines, element));
    const earlier = element("details", element("summary", count(Math.max(builds.length - 3, 0), "more build")));
    for (const build of builds.slice(3)) earlier.append(entry(build));
    return [
      element("h3", "What it holds"), prose("p", lead),
      ...incidents.flatMap(([heading, items]) => [element("h3", heading), list(items, element)]),
      element("h3", "Builds, the last recorded first"), ...builds.slice(0, 3).map(entry), ...(builds.length > 3 ? [earlier] : []),
    ];
  }

  async function check() {
    const run = ++newest;
    clearResults();
    if (card.files.length) {
      const result = await verifyCardFile(chunksOf(card.files[0]));
      if (run !== newest) return;
      showResult(cardPanel, result);
    }
    if (!bundle.files.length) {
      if (head.value.trim() || pin.files.length) show(panel, "waiting", element("p", "Add the bundle, to check it."));
      return;
    }
    const counter = element("p");
    show(panel, "running", element("h2", "Checking…"), counter);
    const progress = (done, all) => {
      if (run !== newest) throw new Refusal("the input changed");
      if (done % 256 === 0) counter.textContent = `${done.toLocaleString("en")} of ${count(all, "event")}`;
    };
    const result = await verify({
      bundle: chunksOf(bundle.files[0]), head: head.value.trim() || null,
      pin: pin.files.length ? chunksOf(pin.files[0]) : null, progress,
    });
    if (run === newest) showResult(panel, result);
  }

  function clearResults() {
    for (const where of [panel, cardPanel]) show(where, "");
  }

  /** Put each dropped file in the field that its contents call for. */
  async function place(files) {
    const sorted = await sortFiles(files.map((file) => ({ name: file.name, file, open: () => chunksOf(file) })));
    if (sorted.head) head.value = headIn(await smallText(sorted.head.open(), LIMITS.pin));
    for (const [kind, field] of Object.entries({ bundle, pin, card })) {
      if (!sorted[kind]) continue;
      const holder = new DataTransfer();
      holder.items.add(sorted[kind].file);
      field.files = holder.files;
    }
    notice.replaceChildren(...leftOut(sorted.others).map((words) => element("p", words)));
  }

  form.addEventListener("input", () => (notice.replaceChildren(), check()));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => (newest++, notice.replaceChildren(), clearResults()));
  addEventListener("dragover", (event) => (event.preventDefault(), form.classList.add("over")));
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", async (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    await place([...event.dataTransfer.files]).then(check, (error) => {
      form.reset();
      showResult(panel, { status: "refused", reason: error.message });
    });
  });
}
