import type { Nodes } from 'hast';
import type { Options } from 'react-markdown';
import remarkCjkFriendly from 'remark-cjk-friendly/parseOnly';
import remarkGfm from 'remark-gfm';
import { printable } from '../../core/text/printable';

/** Runs after parsing, since an entity such as `&#x202E;` can spell a control character too. */
function spellOutControls(node: Nodes): void {
  if ('value' in node) node.value = printable(node.value);
  if ('children' in node) node.children.forEach(spellOutControls);
}

/** How Markdown is read, in files and in notes. HTML in it is shown as the text that it is. */
export const DIALECT = {
  remarkPlugins: [
    // A single tilde is a home folder, or a range in Korean.
    [remarkGfm, { singleTilde: false }],
    // CommonMark won't close emphasis between punctuation and a letter, which is where a Korean particle puts it.
    remarkCjkFriendly,
  ],
  rehypePlugins: [() => spellOutControls],
  // No address becomes an `href` or a `src`, and the window decides which may be opened.
  urlTransform: (address) => address,
} satisfies Options;

export const TaskMark = ({ checked }: { checked?: boolean }) => <span>{checked ? '☑' : '☐'}</span>;
