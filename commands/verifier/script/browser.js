// ---- In a browser ----

async function* chunksOf(file) {
  for (let at = 0; at < file.size; at += 2 ** 18) yield new Uint8Array(await file.slice(at, at + 2 ** 18).arrayBuffer());
}

function runPage() {
  const form = document.querySelector("form");
  const [bundle, head, pin, panel] = ["bundle", "head", "pin", "result"].map((id) => document.getElementById(id));
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  const prose = (tag, words) =>
    element(tag, ...words.split("`").map((part, at) => (at % 2 ? element("code", part) : part)));
  const show = (status, ...children) => {
    panel.className = status;
    panel.ariaBusy = String(status === "running");
    panel.replaceChildren(...children);
  };
  let newest = 0;

  async function check() {
    const run = ++newest;
    if (!bundle.files.length) return show("");
    const counter = element("p");
    show("running", element("h2", "Checking…"), counter);
    const progress = (done, all) => {
      if (run !== newest) throw new Refusal("the input changed");
      if (done % 256 === 0) counter.textContent = `${done.toLocaleString("en")} of ${count(all, "event")}`;
    };
    const result = await verify({
      bundle: chunksOf(bundle.files[0]), head: head.value.trim() || null,
      pin: pin.files.length ? chunksOf(pin.files[0]) : null, progress,
    });
    if (run !== newest) return;
    const { title, summary, facts, lists } = inWords(result);
    const rows = facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
    show(result.status, element("h2", title), prose("p", summary), ...(rows.length ? [element("dl", ...rows)] : []),
      ...lists.flatMap(([heading, items]) =>
        [element("h3", heading), element("ul", ...items.map((item) => prose("li", item)))]));
  }

  /** Put a dropped file in the field that its first bytes call for. */
  async function place(file) {
    const start = (await textOf(chunksOf(file)).next().catch(() => ({}))).value ?? "";
    if (isDigest(start.trim().toLowerCase())) return void (head.value = start.trim());
    const holder = new DataTransfer();
    holder.items.add(file);
    (start.includes(`"${OWN}bundle/`) || !start.includes('"seal"') ? bundle : pin).files = holder.files;
  }

  form.addEventListener("input", check);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => (newest++, show("")));
  addEventListener("dragover", (event) => (event.preventDefault(), form.classList.add("over")));
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", async (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    for (const file of [...event.dataTransfer.files]) await place(file);
    check();
  });
}
