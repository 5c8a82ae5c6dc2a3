import { type ReactNode, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { TreeRow } from '../../core/history/views';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import type { FileChange, Patch } from '../../main/ipc/file-changes';
import { FileTree } from '../details/FileTree';
import { showTab, type Tab, useSelection } from '../state/selection';
import { Name } from '../ui/Name';
import { Frame } from '../viewer/Frame';
import { FATE_TONES } from './ChangeList';

const collator = new Intl.Collator(undefined, { numeric: true });

/** By the first name that differs, with `2.png` before `10.png`, so that a folder's contents stay together. */
function byNames(a: string[], b: string[]): number {
  const at = a.findIndex((name, index) => name !== b[index]);
  const [first = '', second = ''] = [a[at], b[at]];
  return collator.compare(first, second) || (first < second ? -1 : 1);
}

/** Each path after the folders that lead to it, as the tree wants them. */
function rowsOf(paths: string[]): TreeRow[] {
  const folders = paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)));
  return [...new Set([...folders, ...paths])]
    .map((path) => path.split(/(?<=\/)/))
    .sort(byNames)
    .map((names) => ({ path: names.join(''), size: 0 }));
}

interface Props {
  id: string;
  tab: Tab;
  files: FileChange[];
  /** The conflicts that have been settled. */
  settled?: FileChange[];
  /** The person has clicked or pressed Enter on a file. */
  onRead?: () => unknown;
  children: (file: FileChange) => ReactNode;
}

/** A tree of changed files, beside the one that is chosen. */
export function ChangedFiles({ id, tab, files, settled, onRead, children }: Props) {
  const { t } = useTranslation();
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const rows = useMemo(() => rowsOf([...byPath.keys()]), [byPath]);
  const file = useSelection((selection) => byPath.get(selection.file ?? '')) ?? files[0];
  if (!file) return null;
  const choose = ({ path }: TreeRow) => showTab(useSelection.getState().opened ?? id, tab, path);
  const tagOf = ({ path }: TreeRow) => {
    const each = byPath.get(path);
    if (each && settled?.includes(each)) return { text: t('changes.tag.settled'), tone: 'info' };
    return each && { text: t(`changes.tag.${each.fate}`), tone: FATE_TONES[each.fate] };
  };
  return (
    <div className="files changes">
      <FileTree
        {...{ id, rows, tagOf }}
        isHere={false}
        chosen={rows.find(({ path }) => path === file.path)}
        onMove={choose}
        onChoose={(row) => {
          choose(row);
          onRead?.();
        }}
      />
      <div className="file-view">
        <div className="file-bar row">
          <h3 className="grow">
            <Name text={printableLine(file.path)} />
          </h3>
        </div>
        {children(file)}
      </div>
    </div>
  );
}

/** One file's lines before and after, under `about` and whatever else has changed of it. */
export function PatchView({ patch, about }: { patch?: Patch; about: string }) {
  const { t } = useTranslation();
  const { path, hunks, label, executable, movedFrom, movedTo, link, sizes, lineEndings } = patch ?? {};
  const content = useMemo(() => hunks && { kind: 'diff' as const, path, bytes: new Blob([hunks]) }, [hunks, path]);
  const [before, after] = [sizes?.before, sizes?.after].map((size) => (size === undefined ? '—' : formatBytes(size)));
  const facts = [
    about,
    movedFrom && t('changes.movedFrom', { path: movedFrom }),
    movedTo && t('changes.movedTo', { path: movedTo }),
    executable !== undefined && t(executable ? 'changes.executable' : 'changes.notExecutable'),
    link?.after && t('changes.linksTo', { path: link.after }),
    lineEndings && t('changes.lineEndings', lineEndings),
    sizes && t('changes.sizes', { before, after }),
  ];
  return (
    <>
      <p className="changes-about muted">{facts.filter(Boolean).join(' ')}</p>
      {content ? <Frame content={content} /> : label && <p className="reading muted">{t(`changes.label.${label}`)}</p>}
    </>
  );
}
