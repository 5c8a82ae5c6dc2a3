import { Maximize2, Minimize2 } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import { markOpened } from '../card/reading';
import { Changes } from '../changes/Changes';
import { OwnChanges } from '../changes/OwnChanges';
import type { ChangesState } from '../changes/use-changes';
import { CodexPanel } from '../codex/CodexPanel';
import { useCodex } from '../state/conversations';
import { showTab, type Tab, useSelection } from '../state/selection';
import { Button } from '../ui/Button';
import { Tabs } from '../ui/Tabs';
import { Checks } from './Checks';
import { Files, useTree } from './Files';

interface Props {
  transfer: Output<'details'>;
  changes?: ChangesState;
  copy?: WorkingCopy;
  /** Goes before the tabs, where the contents cover a conversation. */
  children?: ReactNode;
}

/** One transfer's changes, files, talk with Codex and receipt, a tab for each. */
export function Contents({ transfer, changes, copy, children }: Props) {
  const { t } = useTranslation();
  const { ref, rootCount, fileCount, base } = transfer;
  const chosen = useSelection((selection) => selection.tab);
  const enlarged = useSelection((selection) => selection.enlarged);
  const tree = useTree(ref);

  const { hasTalked, isWorking } = useCodex(transfer);
  // Codex seen at work stays in view, so that its answer doesn't vanish as it ends.
  useEffect(() => {
    if (isWorking && !useSelection.getState().tab) useSelection.setState({ tab: 'codex' });
  }, [isWorking]);

  const has: Record<Tab, unknown> = {
    // Asked for, it is the tab even while they are being compared.
    changes: changes?.hasFiles || chosen === 'changes',
    files: base ? fileCount > 0 : rootCount > 0,
    gallery: tree && tree.pictures.length > 1 && !tree.absent,
    copy: copy && (copy.count > 0 || chosen === 'copy'),
    codex: !!transfer.payloadDir && (hasTalked || chosen === 'codex'),
    checks: true,
  };
  const tabs = (Object.keys(has) as Tab[]).filter((tab) => has[tab]);
  const isAllPictures = has.gallery && !has.changes && tree?.pictures.length === tree?.files.length;
  const preferred = [chosen, transfer.refusal && 'checks', isAllPictures && 'gallery'];
  const tab = preferred.find((each): each is Tab => tabs.includes(each as Tab)) ?? tabs[0] ?? 'checks';
  const sizeLabel = t(enlarged ? 'pane.shrink' : 'pane.enlarge');
  return (
    <div className="contents">
      <div className="pane-tabs row">
        {children}
        <Tabs
          label={t('pane.tabs')}
          tabs={tabs}
          chosen={tab}
          onChoose={(each) => {
            showTab(ref, each);
            if (each !== 'checks') void markOpened(transfer);
          }}
        >
          {(each) => t(`pane.tab.${each}`)}
        </Tabs>
        <Button
          look="quiet icon"
          aria-label={sizeLabel}
          title={sizeLabel}
          onPress={() => useSelection.setState({ enlarged: !enlarged, side: 'pane' })}
        >
          {enlarged ? <Minimize2 /> : <Maximize2 />}
        </Button>
      </div>
      {tab === 'changes' && changes && <Changes {...{ transfer, changes }} hasButtons={!!children || enlarged} />}
      {(tab === 'files' || tab === 'gallery') && tree && (
        <Files key={ref} tree={tree} asGallery={tab === 'gallery'} onRead={() => markOpened(transfer)} />
      )}
      {tab === 'copy' && copy && <OwnChanges copy={copy} />}
      {tab === 'codex' && <CodexPanel transfer={transfer} />}
      {tab === 'checks' && <Checks transfer={transfer} />}
    </div>
  );
}
