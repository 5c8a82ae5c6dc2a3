import { type ComponentProps, Fragment, useMemo, useRef } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import { printableLine } from '../../../core/text/printable';
import { DIALECT, TaskMark } from '../markdown';
import { follow, pathWithin } from './addresses';
import { Findable } from './find';
import { coloured, useColours } from './colours';
import { useLoadedPicture } from './Pictures';
import { useWords } from './window';

const FRONT_MATTER = /^---\r?\n(.*?)\r?\n---(?=\r?\n|$)/s;

/** With no `href`, there is nothing for the browser to follow, drag or look up. */
function Link({ base, address, ...rest }: { base: string; address: string } & ComponentProps<'a'>) {
  return (
    <a
      role="link"
      tabIndex={0}
      title={printableLine(address)}
      onClick={() => follow(base, address)}
      onKeyDown={(event) => event.key === 'Enter' && follow(base, address)}
      {...rest}
    />
  );
}

function Picture({ base, address, alt }: { base: string; address: string; alt: string }) {
  const words = useWords();
  const path = pathWithin(base, address);
  const picture = useLoadedPicture(path);
  if (picture && 'url' in picture) return <img src={picture.url} alt={alt} loading="lazy" draggable={false} />;
  const why = path === undefined ? words.remotePicture : picture && words[picture.why];
  return (
    <span className="no-picture muted" title={printableLine(address)}>
      {[alt, why].filter(Boolean).join(' · ')}
    </span>
  );
}

function Code({ text, language }: { text: string; language: string }) {
  const lines = useColours(useMemo(() => [{ text, language }], [text, language]));
  const drawn = lines?.map((tokens, index) => (
    <Fragment key={index}>
      {index > 0 && '\n'}
      {coloured(tokens)}
    </Fragment>
  ));
  return <code>{drawn ?? text}</code>;
}

const componentsFor = (base: string): Components => ({
  a: ({ href = '', id, children }) => <Link {...{ base, id, children }} address={href} />,
  img: ({ src = '', alt = '' }) => <Picture base={base} address={src} alt={printableLine(alt)} />,
  input: TaskMark,
  code: ({ className, children }) =>
    className && typeof children === 'string' ? (
      <Code text={children} language={className.replace('language-', '')} />
    ) : (
      <code>{children}</code>
    ),
});

/** HTML in the file is shown as the text that it is. */
export function Markdown({ path, text }: { path: string; text: string }) {
  const page = useRef<HTMLDivElement>(null);
  return (
    <div className="scroller" tabIndex={0}>
      <Findable page={page} />
      <div ref={page} className="markdown" data-place={0}>
        <ReactMarkdown {...DIALECT} components={componentsFor(path)}>
          {text.replace(FRONT_MATTER, '````yaml\n$1\n````')}
        </ReactMarkdown>
      </div>
    </div>
  );
}
