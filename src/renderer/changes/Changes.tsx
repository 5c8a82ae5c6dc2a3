import { printableLine } from '../../core/text/printable';
import './changes.css';
import { useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { TreeRow } from '../../core/history/views';
import type { Transfer } from '../../core/store/transfer';
import type { Outcome } from '../../core/workcopy/apply';
import { markOpened } from '../card/perform';
import { FileTree, isFolder } from '../details/FileTree';
import { useAnswer } from '../state/requests';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';
import { Name } from '../ui/Name';
import { Tabs } from '../ui/Tabs';
import { Frame } from '../viewer/Frame';
import type { ChangesState, Side } from './use-changes';

interface Props {
  transfer: Transfer;
  changes: ChangesState;
}

type List = keyof Outcome;
const TONES: Record<List, string> = { conflicts: 'bad', changed: 'warn', added: 'good', removed: 'bad', held: 'plain' };
const SIDES: Side[] = ['mine', 'theirs'];

export function ApplyAction({ transfer, changes }: Props) {
  const { t } = useTranslation();
  const { folder, applied, lists, unresolved } = changes;
  if (applied) return <Button onPress={changes.undo}>{t('changes.undoApply')}</Button>;
  if (!folder) {
    return (
      <Button look="primary" onPress={changes.pick}>
        {t('changes.pick')}
      </Button>
    );
  }
  const label = t('changes.applyTo', { folder: printableLine(folder) });
  const isReady = lists && unresolved.length === 0 && transfer.identity === 'proven';
  return (
    <span className="apply">
      <Button look="primary" disabled={!isReady} onPress={changes.apply}>
        <Name text={label} />
      </Button>
    </span>
  );
}

/** Where things stand, with the one thing to do about it. */
function Standing({ transfer, changes }: Props) {
  const { t } = useTranslation();
  const { folder = '', applied, problem, unresolved } = changes;
  const other = <Button onPress={changes.pick}>{t('changes.otherFolder')}</Button>;
  if (problem) return <ProblemCallout problem={problem}>{other}</ProblemCallout>;
  if (!folder) return <Callout tone="info" lead={t('changes.noFolder')} text={t('changes.pickToSee')} />;
  if (applied) return <Callout tone="good" lead={t('changes.appliedTo', { folder })} />;
  if (transfer.identity !== 'proven') return <Callout tone="warn" lead={t('changes.unproven')} />;
  if (unresolved.length === 0) return null;
  return (
    <Callout tone="warn" lead={t('changes.conflicts', { count: unresolved.length })} text={t('changes.resolveEach')}>
      {unresolved.length > 1 &&
        SIDES.map((side) => (
          <Button key={side} onPress={() => changes.resolve(unresolved, side)}>
            {t(`changes.all.${side}`)}
          </Button>
        ))}
    </Callout>
  );
}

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

/** A transfer as a diff against the person's own copy. */
export function Changes({ transfer, changes }: Props) {
  const { t } = useTranslation();
  const { lists, sides } = changes;
  const listOf = useMemo(
    () =>
      new Map(
        (Object.keys(TONES) as List[]).flatMap((list) => lists?.[list].map((path) => [path, list] as const) ?? []),
      ),
    [lists],
  );
  const rows = useMemo(() => rowsOf([...listOf.keys()]), [listOf]);
  const [wanted, setWanted] = useState<string>();
  const [first] = listOf.keys();
  const chosen = rows.find(({ path }) => path === (wanted && listOf.has(wanted) ? wanted : first));
  const choose = ({ path }: TreeRow) => setWanted(path);
  const tagOf = (row: TreeRow) => {
    const list = isFolder(row) ? undefined : listOf.get(row.path);
    const side = list === 'conflicts' && sides.get(row.path);
    return (
      list &&
      (side ? { text: t(`changes.tag.${side}`), tone: 'info' } : { text: t(`changes.tag.${list}`), tone: TONES[list] })
    );
  };
  return (
    <>
      <div className="changes-standing">
        <Standing {...{ transfer, changes }} />
      </div>
      {lists && !chosen && !changes.applied && <p className="reading muted">{t('changes.none')}</p>}
      {chosen && (
        <div className="files changes">
          <FileTree
            id={transfer.ref}
            rows={rows}
            isHere={false}
            chosen={chosen}
            tagOf={tagOf}
            onMove={choose}
            onChoose={(row) => {
              choose(row);
              void markOpened(transfer);
            }}
          />
          <FileChange {...{ transfer, changes }} path={chosen.path} list={listOf.get(chosen.path)} />
        </div>
      )}
    </>
  );
}

function FileChange({ transfer, changes, path, list }: Props & { path: string; list?: List }) {
  const { t } = useTranslation();
  const { value } = useAnswer('patchOf', [{ id: transfer.ref, path }], changes.looks);
  const patch = value?.path === path ? value : undefined;
  const hunks = patch?.hunks;
  const content = useMemo(() => hunks && { kind: 'diff' as const, path, bytes: new Blob([hunks]) }, [hunks, path]);
  const about = changes.applied ? 'applied' : list;
  const mode = patch?.executable !== undefined && t(patch.executable ? 'changes.executable' : 'changes.notExecutable');
  return (
    <div className="file-view">
      <div className="file-bar row">
        <h3 className="grow">
          <Name text={printableLine(path)} />
        </h3>
        {list === 'conflicts' && (
          <Tabs
            label={t('changes.resolve')}
            tabs={patch?.label === 'immovable' ? SIDES.slice(0, 1) : SIDES}
            chosen={changes.sides.get(path)}
            onChoose={(side) => changes.resolve([path], side)}
          >
            {(side) => t(`changes.side.${side}`)}
          </Tabs>
        )}
      </div>
      <p className="changes-about muted">
        {about && t(`changes.about.${about}`, { peer: transfer.peer })} {mode}
      </p>
      {content ? (
        <Frame content={content} />
      ) : (
        patch?.label && <p className="reading muted">{t(`changes.label.${patch.label}`)}</p>
      )}
    </div>
  );
}
