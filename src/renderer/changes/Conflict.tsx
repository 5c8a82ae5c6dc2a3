import { Check, ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { printable } from '../../core/text/printable';
import type { FileChange, Patch } from '../../main/ipc/file-changes';
import { useAnswer } from '../state/requests';
import { showTab } from '../state/selection';
import { Button } from '../ui/Button';
import { PatchView } from './ChangedFiles';
import { settle, type Side, sidesOf } from './settle';
import type { ChangesState } from './use-changes';

/** So much of one side is drawn. A longer one would stall the window, and is no longer compared by eye. */
const SHOWN_LENGTH = 20_000;

interface Props {
  changes: ChangesState;
  file: FileChange;
  patch: Patch;
  peer: string;
}

/** Settles a file that both sides changed: one place at a time, or whole if it has no lines to compare. */
export function Conflict({ changes, file, patch, peer }: Props) {
  const { t } = useTranslation();
  const { id, settlement, unsettled } = changes;
  const sides = sidesOf(settlement, file);
  const [place, setPlace] = useState(() => Math.max(0, sides.indexOf(undefined)));
  const region = patch.regions?.[place];

  const choose = (side: Side) => {
    settle(id, [file], side, place);
    const nextPlace = sides.findIndex((chosen, index) => !chosen && index !== place);
    const nextFile = unsettled.find((other) => other !== file);
    if (nextPlace >= 0) setPlace(nextPlace);
    else showTab(id, 'changes', (nextFile ?? file).path);
  };
  const choice = (side: Side) => (
    <Button key={`${place} ${side}`} aria-pressed={sides[place] === side} onPress={() => choose(side)}>
      {sides[place] === side && <Check />}
      {t(`changes.side.${side}`)}
    </Button>
  );

  if (!region) {
    return (
      <>
        <div className="conflict-bar row wrap" role="group" aria-label={t('changes.resolve')}>
          {choice('mine')}
          {file.label !== 'immovable' && choice('theirs')}
        </div>
        {patch.after || file.label === 'immovable' ? (
          <PatchView patch={patch} about={t('changes.conflict.whole', { peer })} />
        ) : (
          <OwnEdit id={id} theirs={patch} about={t('changes.conflict.removedThere', { peer })} />
        )}
      </>
    );
  }
  const step = (to: number, label: string, Icon: typeof Check) => (
    <Button
      look="quiet icon"
      aria-label={label}
      aria-disabled={!(to in sides)}
      onPress={() => to in sides && setPlace(to)}
    >
      <Icon />
    </Button>
  );
  return (
    <>
      <div className="conflict-bar row">
        <p className="grow" aria-live="polite">
          {t('changes.conflict.place', { place: place + 1, places: sides.length, line: region.line })}
        </p>
        {sides.length > 1 && step(place - 1, t('changes.conflict.previous'), ChevronLeft)}
        {sides.length > 1 && step(place + 1, t('changes.conflict.next'), ChevronRight)}
      </div>
      <div className="conflict reading stack" role="group" aria-label={t('changes.resolve')} tabIndex={0}>
        {region.before.length > 0 && <Lines lines={region.before} />}
        <div className="sides">
          {(['mine', 'theirs'] as const).map((side) => (
            <section key={side} data-side={side} aria-label={t(`changes.conflict.${side}`, { peer })}>
              <div className="row">
                <h4 className="grow one-line">{t(`changes.conflict.${side}`, { peer })}</h4>
                {choice(side)}
              </div>
              {region[side].length > 0 ? (
                <Lines lines={region[side]} />
              ) : (
                <p className="muted">{t('changes.conflict.noLines')}</p>
              )}
            </section>
          ))}
        </div>
        {region.after.length > 0 && <Lines lines={region.after} />}
        <div className="row">{choice('both')}</div>
      </div>
    </>
  );
}

/** What would be lost with a file that they removed. If it has all been sent already, their removal shows the lines. */
function OwnEdit({ id, theirs, about }: { id: string; theirs: Patch; about: string }) {
  const { value } = useAnswer('ownPatchOf', [{ id, path: theirs.path }]);
  return <PatchView patch={value ?? theirs} about={about} />;
}

function Lines({ lines }: { lines: string[] }) {
  const { t } = useTranslation();
  const text = lines.map((line) => line.replace(/\r?\n?$/, '')).join('\n');
  return (
    <>
      <pre>{printable(text.slice(0, SHOWN_LENGTH))}</pre>
      {text.length > SHOWN_LENGTH && <p className="muted">{t('changes.conflict.cut', { count: lines.length })}</p>}
    </>
  );
}
