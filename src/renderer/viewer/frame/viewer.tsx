import '../../ui/theme.css';
import '../../ui/ui.css';
import './frame.css';
import { Component, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { commandOf, postable } from '../../shell/keys';
import { isSearchable } from '../kinds';
import { leavesFrame, type Showing, type WindowMessage } from '../messages';
import { startFinding, summonFindBar, useFinding } from './find';
import { FindBar } from './FindBar';
import { Media } from './Media';
import { Gallery, Picture } from './Pictures';
import { Rows } from './Rows';
import { ask, Words } from './window';

/** These are parsed and laid out whole, which takes about a second at this size. Most of a large page is its pictures. */
const LAYOUT_LIMIT_BYTES = { markdown: 500_000, html: 16e6 };

/** Shows `otherwise` if a library can't make sense of the file. */
class Attempt extends Component<{ otherwise: ReactNode; children: ReactNode }> {
  override state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });
  override render = () => (this.state.failed ? this.props.otherwise : this.props.children);
}

async function viewOf({ content, asText }: Showing): Promise<ReactNode> {
  if (content.kind === 'gallery') return <Gallery paths={content.paths} />;
  const { kind, path = '', bytes } = content;
  if (kind === 'picture') return <Picture path={path} bytes={bytes} />;
  if (kind === 'media') return <Media path={path} bytes={bytes} />;
  if (kind === 'pdf') {
    const { Pdf } = await import('./Pdf');
    return <Pdf bytes={bytes} />;
  }
  if (kind !== 'markdown' && kind !== 'html') return <Rows {...{ kind, path, bytes }} />;

  const source = <Rows kind="text" path={path} bytes={bytes} isFallback />;
  if (asText || bytes.size > LAYOUT_LIMIT_BYTES[kind]) return source;
  const View = kind === 'html' ? (await import('./Html')).Html : (await import('./Markdown')).Markdown;
  return (
    <Attempt otherwise={source}>
      <View path={path} text={await bytes.text()} />
    </Attempt>
  );
}

const root = createRoot(document.getElementById('root') ?? document.body);
let latest = 0;
let canFind = false;

async function show(showing: Showing) {
  const turn = ++latest;
  document.documentElement.lang = showing.language;
  flushSync(() => root.render(null));
  canFind = isSearchable(showing.content.kind);
  startFinding(canFind ? showing.find : undefined);
  const view = (
    <Words key={turn} value={showing.words}>
      <FindBar />
      {await viewOf(showing)}
    </Words>
  );
  if (turn !== latest) return;
  flushSync(() => root.render(view));
  ask({ type: 'drawn' });
}

window.addEventListener('message', ({ source, data }: MessageEvent<WindowMessage>) => {
  if (source !== window.parent) return;
  if (data.type === 'find') {
    summonFindBar();
    return;
  }
  ask({ type: 'taken' });
  void show(data);
});

/** Whether a sideways arrow has work to do where it was pressed. */
const takesArrows = (target: EventTarget | null) =>
  target instanceof Element &&
  (target.matches('input, select, audio, video') || target.scrollWidth > target.clientWidth);

window.addEventListener('keydown', (event) => {
  if (event.defaultPrevented || event.isComposing) return;
  if (commandOf(event) === 'find' && canFind) summonFindBar();
  else if (event.key === 'Escape' && useFinding.getState().words !== undefined) startFinding(undefined);
  else if (event.key.startsWith('Arrow') && (event.shiftKey || takesArrows(event.target))) return;
  else if (leavesFrame(event)) ask({ type: 'key', key: postable(event) });
});
window.addEventListener('dragenter', ({ dataTransfer }) => {
  if (dataTransfer?.types.includes('Files')) ask({ type: 'dragging' });
});
ask({ type: 'ready' });
