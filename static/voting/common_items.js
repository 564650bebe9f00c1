// What two lists have in common, by the greedy method of Myers (1986), "An O(ND) difference algorithm".

// The memory that it takes grows with the square of this.
const MOST_EDITS = 2000;

/**
 * The places [in a, in b] of a longest common subsequence.
 * `budget.steps` is spent on the search. Without enough, only a common start and end are found.
 */
export function commonItems(a, b, budget) {
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < shortest && a[start] === b[start]) start += 1;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end += 1;
  const middle = search(a.slice(start, a.length - end), b.slice(start, b.length - end), budget);
  return [
    ...Array.from({ length: start }, (_, at) => [at, at]),
    ...middle.map(([x, y]) => [start + x, start + y]),
    ...Array.from({ length: end }, (_, at) => [a.length - end + at, b.length - end + at]),
  ];
}

/** `rows[edits][dropped]` is how far into `a` a path gets with so many edits, `dropped` of them from `a`. */
function search(a, b, budget) {
  if (!a.length || !b.length) return [];
  const rows = [];
  for (let edits = 0; edits <= MOST_EDITS && budget.steps > 0; edits += 1) {
    const row = new Int32Array(edits + 1);
    rows.push(row);
    for (let dropped = 0; dropped <= edits; dropped += 1) {
      const first = afterEdit(rows, edits, dropped);
      const lead = 2 * dropped - edits;
      let x = first;
      while (x < a.length && x - lead < b.length && a[x] === b[x - lead]) x += 1;
      row[dropped] = x;
      budget.steps -= 1 + x - first;
      if (x >= a.length && x - lead >= b.length) return pathTo(rows, dropped);
    }
  }
  return [];
}

const dropsFromA = (before, dropped) => dropped === before.length || (dropped > 0 && before[dropped - 1] >= before[dropped]);

function afterEdit(rows, edits, dropped) {
  if (edits === 0) return 0;
  const before = rows[edits - 1];
  return dropsFromA(before, dropped) ? before[dropped - 1] + 1 : before[dropped];
}

function pathTo(rows, dropped) {
  const pairs = [];
  for (let edits = rows.length - 1; edits >= 0; edits -= 1) {
    const first = afterEdit(rows, edits, dropped);
    for (let x = rows[edits][dropped] - 1; x >= first; x -= 1) pairs.push([x, x - (2 * dropped - edits)]);
    if (edits > 0 && dropsFromA(rows[edits - 1], dropped)) dropped -= 1;
  }
  return pairs.reverse();
}
