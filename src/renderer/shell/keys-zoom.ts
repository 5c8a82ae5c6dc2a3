const FACTORS = [0.67, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 1.75, 2];
const STORED_AS = 'zoom';

const storedFactor = () => FACTORS.find((factor) => String(factor) === localStorage.getItem(STORED_AS)) ?? 1;

function zoomTo(factor: number) {
  localStorage.setItem(STORED_AS, String(factor));
  window.waybill.zoom(factor);
}

export const stepZoom = (by: 1 | -1) => zoomTo(FACTORS[FACTORS.indexOf(storedFactor()) + by] ?? storedFactor());
export const resetZoom = () => zoomTo(1);
export const restoreZoom = () => window.waybill.zoom(storedFactor());
