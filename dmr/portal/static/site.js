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

// On a phone the navigation and the filters start folded, so that the content is in sight.
const narrow = matchMedia("(max-width: 860px)");
const fold = () => all("[data-tree], [data-folds]").forEach((details) => (details.open = !narrow.matches));
narrow.addEventListener("change", fold);
fold();

const current = document.querySelector("[data-tree] [aria-current]");
if (current) current.closest("nav").scrollTop = current.offsetTop - innerHeight / 2;

// An address from the original site may spell its anchor by another generator's rule.
if (location.hash && !document.querySelector(":target")) {
  const letters = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = letters(new URLSearchParams(`a=${location.hash.slice(1)}`).get("a"));
  const found = [...all(".prose [id]")].find((element) => letters(element.id) === wanted);
  found?.scrollIntoView();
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
