import { type RefObject, useEffect, useEffectEvent } from 'react';
import { create } from 'zustand';
import { patternOf } from '../rows/pattern';
import { rangesIn } from './marks';

/**
 * A view divides its file into numbered places: rows, cells or pages, or just place 0. It gives the element that draws
 * a place the attribute `data-place`.
 */
export interface Searchable {
  /** The place of each match, in order. */
  search: (words: string) => PromiseLike<number[]>;
  /** Where the places are drawn, if not in the frame's own document. */
  document?: () => Document | null | undefined;
}

export interface Match {
  place: number;
  /** Among the matches in its place. */
  nth: number;
  /** Among all matches. */
  index: number;
}

interface Finding {
  /** Undefined while the find bar is closed. */
  words?: string;
  /** Goes up whenever the find bar is to take the focus. */
  summons: number;
  view?: Searchable;
  found?: { words: string; places: number[] };
  match?: Match;
}

export const useFinding = create<Finding>(() => ({ summons: 0 }));

export const startFinding = (words?: string) =>
  useFinding.setState({ words, summons: 0, found: undefined, match: undefined });

export const summonFindBar = () => useFinding.setState(({ words = '', summons }) => ({ words, summons: summons + 1 }));

/** Goes to a match, round from the last to the first. */
export function goToMatch(wanted: number): void {
  const { places = [] } = useFinding.getState().found ?? {};
  const index = (wanted + places.length) % places.length;
  const place = places[index];
  useFinding.setState({
    match: place === undefined ? undefined : { place, index, nth: index - places.indexOf(place) },
  });
}

/** Makes a view searchable, and gives it the match to show. */
export function useFind({ search, document, onMatch }: Searchable & { onMatch?: (place: number) => void }) {
  const searchNow = useEffectEvent(search);
  const documentNow = useEffectEvent(() => document?.());
  useEffect(() => {
    useFinding.setState({ view: { search: (words) => searchNow(words), document: () => documentNow() } });
    return () => useFinding.setState({ view: undefined });
  }, []);
  const match = useFinding((finding) => finding.match);
  const tell = useEffectEvent((place: number) => onMatch?.(place));
  useEffect(() => match && tell(match.place), [match]);
  return match;
}

/** Makes an element searchable that draws all of its file, as place 0. Its owner is not drawn again for each match. */
export function Findable({ page }: { page: RefObject<Element | null> }) {
  useFind({
    search: (words) => Promise.resolve(page.current ? rangesIn(page.current, patternOf(words)).map(() => 0) : []),
    document: () => page.current?.ownerDocument,
  });
  return null;
}
