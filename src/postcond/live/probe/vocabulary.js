// The word lists. They are kept in Python, in matching/vocabulary/, which hands them over when the probe is made.

export const lists = {};

/**
 * A function that gives the regular expression for any entry of a list. `shape` puts more around the entries.
 * It is compiled on first use: the lists arrive after this code has run, and most looks need none.
 */
export function anyWordOf(name, shape = (entries) => entries, flags = "iu") {
  let pattern;
  return () => pattern ??= new RegExp(shape(`(?:${lists[name].join("|")})`), flags);
}

export const asWord = (entries) => `\\b${entries}\\b`;
export const asWhole = (entries) => `^${entries}$`;
