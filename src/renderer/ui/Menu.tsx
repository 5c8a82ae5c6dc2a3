import { type ComponentProps, type MouseEvent, useId, useLayoutEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import { focusNeighbour } from './focus';

export interface MenuItem {
  label: string;
  run: () => unknown;
}

/** The browser then moves the focus as the popover opens, before a quick key can land elsewhere. React's prop won't do. */
const focusOnOpening = (button: HTMLElement | null) => button?.setAttribute('autofocus', '');

function Items({ items, ...popover }: { items: MenuItem[] } & ComponentProps<'div'>) {
  const choose = ({ run }: MenuItem, button: HTMLElement) => {
    button.parentElement?.hidePopover();
    run();
  };
  return (
    <div
      className="menu"
      role="menu"
      onKeyDown={(event) => {
        event.stopPropagation();
        if (event.key === 'Escape') event.currentTarget.hidePopover();
        focusNeighbour(event, event.currentTarget.querySelectorAll('button'));
      }}
      {...popover}
    >
      {items.map((item, index) => (
        <button
          key={item.label}
          ref={index === 0 ? focusOnOpening : undefined}
          type="button"
          role="menuitem"
          onClick={(event) => choose(item, event.currentTarget)}
        >
          {item.label}
        </button>
      ))}
    </div>
  );
}

/** A button that opens a list of actions. The browser's popover places it, and closes it on a click away. */
export function Menu({ items, ...button }: { items: MenuItem[] } & ComponentProps<'button'>) {
  const id = useId();
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" aria-haspopup="menu" aria-expanded={open} popoverTarget={id} {...button} />
      <Items id={id} popover="auto" items={items} onToggle={({ newState }) => setOpen(newState === 'open')} />
    </>
  );
}

const useContextMenu = create<{ menu?: { items: MenuItem[]; left: number; top: number; from: Element | null } }>(
  () => ({}),
);

export function openContextMenu(event: MouseEvent, items: MenuItem[]): void {
  event.preventDefault();
  event.stopPropagation();
  if (items.length === 0) return;
  useContextMenu.setState({ menu: { items, left: event.clientX, top: event.clientY, from: document.activeElement } });
}

/** It closes on losing the focus: an automatic popover would close as the button that opened it is let go. */
export function ContextMenu() {
  const { menu } = useContextMenu();
  const popover = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void popover.current?.togglePopover(true), [menu]);
  if (!menu) return null;
  return (
    <>
      <span className="pointer" style={{ left: menu.left, top: menu.top }} />
      <Items
        key={`${menu.left} ${menu.top}`}
        ref={popover}
        className="menu at-pointer"
        popover="manual"
        items={menu.items}
        onBeforeToggle={({ newState }) => {
          if (newState === 'closed' && menu.from instanceof HTMLElement) menu.from.focus();
        }}
        onBlur={({ currentTarget, relatedTarget }) => {
          if (!currentTarget.contains(relatedTarget)) useContextMenu.setState({ menu: undefined });
        }}
      />
    </>
  );
}
