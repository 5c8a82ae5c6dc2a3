/** A Markdown table, for Prettier to align. */
export const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '-'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

export const code = (text: string) => `\`${text}\``;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
