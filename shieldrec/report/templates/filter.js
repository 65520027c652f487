// The rows with the id that is asked for, or with a title that holds it.
searchWith((text) => {
  const asked = text.trim() !== "";
  let total = 0;
  for (const section of document.querySelectorAll("section")) {
    const heads = [...section.querySelectorAll("th[data-searched]")];
    const fits = (row, head) => (head.dataset.searched === "title" ? inTitle : sameId)(row.cells[head.cellIndex].textContent, text);
    const rows = [...section.querySelectorAll("tbody tr")];
    for (const row of rows) row.hidden = asked && !heads.some((head) => fits(row, head));
    const shown = rows.filter((row) => !row.hidden).length;
    section.hidden = asked && !shown;
    total += shown;
  }
  if (!asked) return "";
  return total ? `${total} matching row${total > 1 ? "s" : ""}.` : `No row of this page matches “${text}”. An id must be exact; the CSV files hold every row.`;
});
