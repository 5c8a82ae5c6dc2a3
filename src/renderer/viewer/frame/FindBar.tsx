import { ChevronDown, ChevronUp, X } from 'lucide-react';
import { type KeyboardEvent, useEffect, useRef } from 'react';
import { Button } from '../../ui/Button';
import { MOST_MATCHES, patternOf } from '../rows/pattern';
import { goToMatch, startFinding, useFinding } from './find';
import { keepMarked } from './marks';
import { filledIn, useWords } from './window';

const TYPING_PAUSE_MS = 120;

export function FindBar() {
  const words = useWords();
  const { words: typed, summons, view, found, match } = useFinding();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (summons === 0) return;
    field.current?.focus();
    field.current?.select();
  }, [summons]);

  useEffect(() => {
    if (!view || !typed?.trim()) return undefined;
    const outdated = new AbortController();
    const search = async () => {
      const places = await view.search(typed);
      if (outdated.signal.aborted) return;
      useFinding.setState({ found: { words: typed, places } });
      goToMatch(0);
    };
    const pause = setTimeout(() => void search(), TYPING_PAUSE_MS);
    return () => {
      clearTimeout(pause);
      outdated.abort();
    };
  }, [view, typed]);
  useEffect(
    () => found && keepMarked(view?.document?.() ?? document, patternOf(found.words), match),
    [view, found, match],
  );

  if (typed === undefined) return null;
  const step = (by: number) => goToMatch((match?.index ?? 0) + by);
  const close = () => {
    startFinding(undefined);
    document.querySelector<HTMLElement>('.scroller')?.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    // While Hangul is being composed, these keys belong to the input method.
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape') close();
    else if (event.key === 'Enter' && event.target === field.current) step(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
  };
  const count = found?.places.length ?? 0;
  const tally =
    match && filledIn(count < MOST_MATCHES ? words.matches : words.manyMatches, { at: match.index + 1, count });
  return (
    <div className="find-bar row" role="search" onKeyDown={onKeyDown}>
      <input
        ref={field}
        className="grow"
        aria-label={words.find}
        placeholder={words.find}
        value={typed}
        onChange={({ target: { value } }) =>
          useFinding.setState({ words: value, ...(!value.trim() && { found: undefined, match: undefined }) })
        }
      />
      <output className="muted small">{found && (tally ?? words.noMatch)}</output>
      <Button look="quiet icon" aria-label={words.previousMatch} disabled={!match} onPress={() => step(-1)}>
        <ChevronUp />
      </Button>
      <Button look="quiet icon" aria-label={words.nextMatch} disabled={!match} onPress={() => step(1)}>
        <ChevronDown />
      </Button>
      <Button look="quiet icon" aria-label={words.closeFind} onPress={close}>
        <X />
      </Button>
    </div>
  );
}
