// Offers titles and headings under a search box while one types. Enter with none chosen searches as usual.
"use strict";

document.querySelectorAll("input[data-search]").forEach((box, number) => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const list = make("ul", { id: `offers-${number}`, className: "offers", role: "listbox", ariaLabel: "Pages", hidden: true });
  box.after(list);
  Object.assign(box, { autocomplete: "off", ariaAutoComplete: "list" });
  box.setAttribute("aria-controls", list.id);
  let chosen = -1;
  let timer;
  let asking;

  function choose(position) {
    chosen = position;
    [...list.children].forEach((item, at) => (item.ariaSelected = at === chosen));
    if (chosen < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[chosen].id);
  }

  function show(offers) {
    const items = offers.map(({ name, place, url }, at) => {
      const link = make("a", { href: url, tabIndex: -1, textContent: name });
      link.append(make("small", { textContent: place }));
      const item = make("li", { id: `${list.id}-${at}`, role: "option" });
      item.append(link);
      return item;
    });
    list.replaceChildren(...items);
    list.hidden = !items.length;
    Object.assign(box, items.length ? { role: "combobox", ariaExpanded: true } : { role: null, ariaExpanded: null });
    choose(-1);
  }

  function cancel() {
    clearTimeout(timer);
    asking?.abort();
  }

  async function ask() {
    asking = new AbortController();
    const address = `/search/offers?${new URLSearchParams(new FormData(box.form))}`;
    try {
      show((await (await fetch(address, { signal: asking.signal })).json()).offers);
    } catch (error) {
      if (error.name !== "AbortError") show([]);
    }
  }

  function close() {
    cancel();
    show([]);
  }

  box.addEventListener("input", () => {
    cancel();
    choose(-1);
    if (box.value.trim().length < 2) show([]);
    else timer = setTimeout(ask, 80);
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const places = list.children.length + 1;
    if (list.hidden || event.isComposing) return;
    if (step) choose(((chosen + 1 + step + places) % places) - 1);
    else if (event.key === "Enter" && chosen >= 0) list.children[chosen].firstChild.click();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", close);
  // A click would take the focus from the box, and so close the list before it lands.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => setTimeout(close));
});
