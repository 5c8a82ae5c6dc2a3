import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Element, ElementContent } from 'hast';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { expect, test } from 'vitest';

const ROOT = path.join(import.meta.dirname, '..');

const pagesIn = (folder: string) =>
  readdirSync(path.join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => path.posix.join(folder, name));

function parse(page: string): Element[] {
  const elements: Element[] = [];
  const children = readFileSync(path.join(ROOT, page), 'utf8');
  Markdown({ children, remarkPlugins: [remarkGfm], allowElement: (element) => elements.push(element) > 0 });
  return elements;
}

const PAGES = new Map(['.', 'docs', 'assets/skill'].flatMap(pagesIn).map((page) => [page, parse(page)]));
const elementsOf = (page: string) => PAGES.get(page) ?? [];

const textOf = (node: ElementContent): string => ('children' in node ? node.children.map(textOf).join('') : node.value);

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  elementsOf(page)
    .filter(({ tagName }) => /^h\d$/.test(tagName))
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

const relativeLinksOf = (page: string) =>
  elementsOf(page)
    .map(({ properties }) => properties.href ?? properties.src)
    .filter((link) => typeof link === 'string')
    .filter((link) => !URL.canParse(link))
    .map(decodeURI);

function resolves(page: string, link: string): boolean {
  const [file, anchor] = link.split('#');
  const target = file ? path.posix.join(path.posix.dirname(page), file) : page;
  return existsSync(path.join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

test.each([...PAGES.keys()])('every relative link and anchor in %s resolves', (page) => {
  expect(relativeLinksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  expect(relativeLinksOf('README.md')).toEqual(expect.arrayContaining(pagesIn('docs')));
});
