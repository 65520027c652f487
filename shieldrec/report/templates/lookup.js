// The stories of the accounts and items in `lookup`. Users' text only ever becomes a text node.
const MOST_MATCHES = 20;
const STATUSES = { removed: "has lost ratings", review: "needs a look", clear: "is clear" };
const found = document.getElementById("found");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const itemName = ([id, title]) => (title ? `${title} (item ${id})` : `item ${id}`);

function command(kind, id) {
  const option = `--${kind}=${id}`;
  const quoted = /^[\w@%+=:,./-]+$/.test(option) ? option : `'${option.replaceAll("'", `'"'"'`)}'`;
  return element("p", { className: "commands" }, element("code", {}, `${found.dataset.explain} ${quoted}`));
}

function accountStory([id, status, reason, note, total, ratings]) {
  const link = (item) => element("a", { href: `#${new URLSearchParams({ item: item[0] })}` }, itemName(item));
  const rows = ratings.map(([place, value, time, removed]) => [link(lookup.items[place]), value, time, removed ? "yes" : "no"]);
  const filled = (_, column) => rows.some((row) => row[column] !== "");
  const line = (tag) => (cells) => element("tr", {}, ...cells.filter(filled).map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, line("th")(["item", "rating", "time (UTC)", "removed"]));
  const remarks = [
    note && !reason.includes(note) ? `The scan's note: ${note}` : "",
    rows.length < total ? `${rows.length} of its ${counted(total, "rating")} are shown, removed ones first. The command shows all.` : "",
  ];
  return element(
    "section", {},
    element("h2", {}, `Account ${id}: ${status}`),
    element("p", {}, reason),
    element("p", { className: "quiet" }, remarks.join(" ")),
    element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, head, element("tbody", {}, ...rows.map(line("td"))))),
    command("user", id),
  );
}

function itemStory(item) {
  const [id, , status, raters, mean, rank] = item;
  const anchor = lookup.anchors[lookup.items.indexOf(item)];
  const facts = `It has ${counted(raters, "rater")}${mean === null ? "" : `, a mean rating of ${mean}`} and rank ${rank.toLocaleString("en")}, before any removal. `;
  return element(
    "section", {},
    element("h2", {}, `${itemName(item).replace(/^item/, "Item")} ${STATUSES[status]}`),
    element("p", {}, facts, anchor ? element("a", { href: `#${anchor}` }, "Its story") : "This command tells its story:"),
    command("item", id),
  );
}

searchWith((text, kind) => {
  found.replaceChildren();
  if (!text.trim()) return "";
  const accounts = kind === "item" ? [] : lookup.accounts.filter(([id]) => sameId(id, text));
  const exact = kind === "user" ? [] : lookup.items.filter(([id]) => sameId(id, text));
  const titled = kind === "q" ? lookup.items.filter(([id, title]) => inTitle(title, text) && !sameId(id, text)) : [];
  titled.sort(([, a], [, b]) => a.length - b.length); // A whole title comes before those that hold it.
  const items = [...exact, ...titled];
  found.append(...accounts.map(accountStory), ...items.slice(0, MOST_MATCHES).map(itemStory));
  if (kind !== "q") found.focus();
  if (accounts.length || items.length) {
    const cut = items.length > MOST_MATCHES ? ` The first ${MOST_MATCHES} items are shown.` : "";
    const kinds = [[accounts.length, "account"], [items.length, "item"]].filter(([number]) => number);
    return `Found ${kinds.map((kind) => counted(...kind)).join(" and ")}.${cut}`;
  }
  const advice = "The page does not hold every account and item of the log. These commands explain any:";
  found.append(element("section", {}, element("p", {}, advice), command("user", text), command("item", text)));
  return `No listed account or item matches “${text}”. An id must be exact.`;
});

// A link to an item of the queue unfolds its story, and whatever hides it.
function unfold() {
  const entry = document.querySelector(".queue > :target");
  for (const details of [entry?.closest("details"), entry?.querySelector("details")]) if (details) details.open = true;
  entry?.querySelector("summary").focus();
  entry?.scrollIntoView();
}
addEventListener("hashchange", unfold);
addEventListener("load", unfold);
