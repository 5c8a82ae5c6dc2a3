import type { ReactNode } from 'react';

interface Props<T extends string> {
  label: string;
  tabs: readonly T[];
  chosen: T | undefined;
  onChoose: (tab: T) => void;
  children: (tab: T) => ReactNode;
}

export function Tabs<T extends string>({ label, tabs, chosen, onChoose, children }: Props<T>) {
  return (
    <div className="tabs row wrap" role="group" aria-label={label}>
      {tabs.map((tab) => (
        <button key={tab} type="button" aria-pressed={tab === chosen} onClick={() => onChoose(tab)}>
          {children(tab)}
        </button>
      ))}
    </div>
  );
}
