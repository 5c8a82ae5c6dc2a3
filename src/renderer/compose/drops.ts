/** Takes files dropped anywhere on the page. `onHover` says what they are held over, or `undefined` once they are not. */
export function acceptDrops(onDrop: (files: File[], on: Element) => unknown, onHover: (over?: Element) => void): void {
  let depth = 0;
  const onFiles = (type: 'dragenter' | 'dragleave' | 'dragover' | 'drop', listener: (event: DragEvent) => void) =>
    window.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      listener(event);
      if (depth === 0) onHover();
      else if (type !== 'dragleave') onHover(elementOf(event));
    });
  onFiles('dragenter', () => (depth += 1));
  onFiles('dragleave', () => (depth = Math.max(0, depth - 1)));
  onFiles('dragover', () => undefined);
  onFiles('drop', (event) => {
    depth = 0;
    onDrop([...(event.dataTransfer?.files ?? [])], elementOf(event));
  });
}

const elementOf = ({ target }: Event) => (target instanceof Element ? target : document.body);
