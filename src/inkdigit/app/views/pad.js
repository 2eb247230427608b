// The pad keeps strokes as lists of [x, y] and reports them all whenever the pen lifts.
// The origin is its centre, so a drawing stays in the middle when the window changes size.

const SAVED = "inkdigit-strokes";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 20;

export default {
  template: `
    <svg class="pad" tabindex="0" role="application"
         :viewBox="[-size / 2, -size / 2, size, size].join(' ')"
         @pointerdown="press" @pointermove="drag" @pointerup="release" @pointercancel="release"
         @keydown="key" @blur="blur" @contextmenu.prevent>
      <text v-if="!strokes.length" class="pad-hint">{{ hint }}</text>
      <polyline v-for="stroke in strokes" :points="[stroke[0], ...stroke].join(' ')"
                :stroke-width="pen" />
      <circle v-if="cursor" class="pad-cursor" :cx="cursor[0]" :cy="cursor[1]" :r="pen" />
    </svg>`,
  props: { size: Number, pen: Number, hint: String },
  emits: ["strokes"],
  data: () => ({ strokes: JSON.parse(sessionStorage[SAVED] ?? "[]"), holder: null, cursor: null }),
  mounted() {
    if (this.strokes.length) this.report();
    addEventListener("keydown", this.shortcut);
  },
  unmounted() {
    removeEventListener("keydown", this.shortcut);
  },
  methods: {
    locate({ clientX, clientY }) {
      const point = new DOMPoint(clientX, clientY).matrixTransform(this.$el.getScreenCTM().inverse());
      return [Math.round(point.x), Math.round(point.y)];
    },
    // Whatever touches first holds the pad, so that a resting palm draws nothing.
    // Only a stylus takes it over, since the palm often lands before the tip.
    press(event) {
      if (event.button !== 0) return;
      if (this.holder !== null) {
        if (event.pointerType !== "pen") return;
        this.strokes.pop();
      }
      this.$el.setPointerCapture(event.pointerId);
      this.cursor = null;
      this.start(event.pointerId, this.locate(event));
    },
    drag(event) {
      if (event.pointerId !== this.holder) return;
      const moves = event.getCoalescedEvents?.() ?? [];
      this.strokes.at(-1).push(...(moves.length ? moves : [event]).map(this.locate));
    },
    release(event) {
      if (event.pointerId === this.holder) this.lift();
    },
    // A menu that has just closed takes the focus back, which must not cut a pointer's stroke short.
    blur() {
      if (this.holder === "keys") this.lift();
    },
    // Arrow keys move a cursor, and the space bar lowers and lifts the pen.
    key(event) {
      if (event.key !== " " && !(event.key in ARROWS)) return;
      event.preventDefault();
      const step = ARROWS[event.key] ?? [0, 0];
      const within = (value) => Math.max(-this.size / 2, Math.min(this.size / 2, value));
      this.cursor = (this.cursor ?? [0, 0]).map((at, axis) => within(at + step[axis] * KEY_STEP));
      if (event.key === " ") this.holder === null ? this.start("keys", this.cursor) : this.lift();
      else if (this.holder === "keys") this.strokes.at(-1).push(this.cursor);
    },
    shortcut(event) {
      if (event.target.closest("input, .q-field, .q-menu")) return;
      if (event.key === "z" && (event.ctrlKey || event.metaKey)) this.undo();
      if (event.key === "Delete" || event.key === "Backspace") this.clear();
    },
    start(holder, point) {
      this.holder = holder;
      this.strokes.push([point]);
    },
    lift() {
      if (this.holder !== null) this.report();
    },
    undo() {
      this.strokes.pop();
      this.report();
    },
    clear() {
      this.strokes = [];
      this.report();
    },
    report() {
      this.holder = null;
      this.$emit("strokes", this.strokes);
      sessionStorage[SAVED] = JSON.stringify(this.strokes);
    },
  },
};
