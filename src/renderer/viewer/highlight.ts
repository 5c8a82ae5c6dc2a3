import type { ElementContent, RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';

/** Some lines in one language, which is named as a code fence or a file's extension would name it. */
export interface Passage {
  text: string;
  language: string;
}

export type Token = [text: string, className: string];

const lowlight = createLowlight(common);
lowlight.registerAlias({ json: ['jsonl', 'ipynb'], xml: ['htm', 'vue'], ini: ['cfg', 'conf', 'env'] });

/** One list of tokens for each line. */
export function highlight({ text, language }: Passage): Token[][] {
  const lines: Token[][] = [[]];
  const walk = (node: RootContent | ElementContent, className: string) => {
    if (node.type === 'element') {
      for (const child of node.children) walk(child, (node.properties.className as string[]).join(' '));
    } else if (node.type === 'text') {
      for (const [index, part] of node.value.split('\n').entries()) {
        if (index > 0) lines.push([]);
        if (part) lines.at(-1)?.push([part, className]);
      }
    }
  };
  const { children } = lowlight.highlight(lowlight.registered(language) ? language : 'plaintext', text);
  for (const node of children) walk(node, '');
  return lines;
}
