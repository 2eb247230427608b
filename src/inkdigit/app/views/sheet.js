// A page's picture with boxes on it. Boxes are [x, y, width, height] in the page's own pixels.

const SMALLEST_BOX = 6; // screen pixels; anything less was a click
const MOST_LABELS = 40; // more would hide the writing
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.015; // of the page's width

const within = (value, limit) => Math.round(Math.max(0, Math.min(limit, value)));

export default {
  template: `
    <div class="sheet" :class="{ marking, crowded }" :style="{ '--shape': width / height }"
         :tabindex="marking ? 0 : null" :role="marking ? 'application' : null"
         :aria-label="marking ? hint : null" @keydown="key" @blur="from = null"
         @pointerdown="press" @pointermove="drag" @pointerup="release" @pointercancel="from = to = null">
      <img :src="source" :alt="description" draggable="false">
      <button v-for="(box, index) in boxes" type="button" tabindex="-1" class="box"
              :class="box.state" :style="place(box.box)" @click="$emit('pick', index)">
        <span v-if="box.label">{{ box.label }}</span>
      </button>
      <div v-if="to" class="box field current" :class="{ cursor: !from }" :style="place(dragged)"></div>
    </div>`,
  props: {
    source: String,
    description: String,
    hint: String,
    width: Number,
    height: Number,
    boxes: Array,
    marking: Boolean,
  },
  emits: ["pick", "mark"],
  data: () => ({ from: null, to: null }),
  computed: {
    crowded() {
      return this.boxes.length > MOST_LABELS;
    },
    dragged() {
      const [[x0, y0], [x1, y1]] = [this.from ?? this.to, this.to];
      return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    },
  },
  methods: {
    place([x, y, width, height]) {
      const across = (value) => `${(100 * value) / this.width}%`;
      const down = (value) => `${(100 * value) / this.height}%`;
      return { left: across(x), top: down(y), width: across(width), height: down(height) };
    },
    locate({ clientX, clientY }) {
      const frame = this.$el.getBoundingClientRect();
      return [
        within(((clientX - frame.left) * this.width) / frame.width, this.width),
        within(((clientY - frame.top) * this.height) / frame.height, this.height),
      ];
    },
    press(event) {
      if (!this.marking || event.button !== 0) return;
      this.$el.setPointerCapture(event.pointerId);
      this.from = this.to = this.locate(event);
    },
    drag(event) {
      if (this.from) this.to = this.locate(event);
    },
    release() {
      if (this.from) this.finish();
      this.to = null;
    },
    finish() {
      const smallest = (SMALLEST_BOX * this.width) / this.$el.clientWidth;
      if (Math.min(...this.dragged.slice(2)) >= smallest) this.$emit("mark", this.dragged);
      this.from = null;
    },
    // The corner stays where it is after a box, since the next is usually close by.
    key(event) {
      if (!this.marking || (event.key !== " " && !(event.key in ARROWS))) return;
      event.preventDefault();
      const [across, down] = ARROWS[event.key] ?? [0, 0];
      const [x, y] = this.to ?? [this.width / 2, this.height / 2];
      const step = KEY_STEP * this.width;
      this.to = [within(x + across * step, this.width), within(y + down * step, this.height)];
      if (event.key === " ") this.from ? this.finish() : (this.from = this.to);
    },
  },
};
