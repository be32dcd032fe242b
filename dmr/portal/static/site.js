// Conveniences only: every page works without them.
"use strict";

const all = (selector) => document.querySelectorAll(selector);

addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  const wanted = (event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey));
  const box = document.querySelector("[data-search]");
  if (wanted && box) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});

for (const form of all("form[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

for (const block of navigator.clipboard ? all("pre") : []) {
  const frame = Object.assign(document.createElement("div"), { className: "copy-frame" });
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(block.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  block.replaceWith(frame);
  frame.append(block, button);
}

const tree = document.querySelector("[data-tree]");
if (tree) {
  const narrow = matchMedia("(max-width: 860px)");
  const fit = () => (tree.open = !narrow.matches);
  narrow.addEventListener("change", fit);
  fit();
  const current = tree.querySelector("[aria-current]");
  if (current) tree.parentElement.scrollTop = current.offsetTop - innerHeight / 2;
}

// The outline marks the section that is being read.
const outline = new Map([...all(".outline a")].map((link) => [decodeURIComponent(link.hash.slice(1)), link]));
const watcher = new IntersectionObserver(
  (changes) => {
    const reached = changes.find((change) => change.isIntersecting);
    if (reached) outline.forEach((link, slug) => link.classList.toggle("reading", slug === reached.target.id));
  },
  { rootMargin: "0px 0px -70% 0px" },
);
for (const anchor of all(".prose .anchor")) if (outline.has(anchor.id)) watcher.observe(anchor);
