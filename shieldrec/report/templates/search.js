// A search lives in the address, as #q=text, #user=id or #item=id, so that Back and a reload bring it back.
// `find(text, kind)` shows the matches, and returns a sentence on them.
function searchWith(find) {
  const box = document.getElementById("search");
  const show = (text, kind) => (document.getElementById("matches").textContent = find(text, kind));
  function follow() {
    const [[kind, text] = ["q", ""]] = new URLSearchParams(location.hash.slice(1));
    if (["q", "user", "item"].includes(kind)) show((box.value = text), kind);
  }
  box.addEventListener("input", () => {
    history.replaceState(null, "", `#${new URLSearchParams({ q: box.value })}`);
    show(box.value, "q");
  });
  addEventListener("hashchange", follow);
  follow();
}

const sameId = (id, text) => id === text || id === text.trim();
// The page cuts a title at 120 characters.
const inTitle = (title, text) => title.toLowerCase().includes(text.trim().slice(0, 120).toLowerCase());
