import { create } from 'zustand';
import { persist } from 'zustand/middleware';

/** What was begun for a transfer that has since been deleted leaves as newer work pushes it out. */
const KEPT = 50;

/** What the person has begun for each transfer. It is in the page's storage, and so outlasts the window and a quit. */
export function unsentWork<T>(name: string) {
  const useAll = create(persist<{ begun: [id: string, work: T][] }>(() => ({ begun: [] }), { name }));
  const find = (id: string, { begun } = useAll.getState()) => begun.find(([each]) => each === id)?.[1];
  return {
    useWork: (id: string) => useAll((all) => find(id, all)),
    get: (id: string) => find(id),
    /** Without `work` it is forgotten. */
    set(id: string, work?: T) {
      const others = useAll.getState().begun.filter(([each]) => each !== id);
      useAll.setState({ begun: work ? [...others.slice(1 - KEPT), [id, work]] : others });
    },
  };
}
