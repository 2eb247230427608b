// A page's picture with boxes on it. Boxes are [x, y, width, height] in the page's own pixels.

const SMALLEST_BOX = 6; // screen pixels; anything less was a click

export default {
  template: `
    <div class="sheet" :class="{ marking }" :style="{ '--shape': width / height }"
         @pointerdown="press" @pointermove="drag" @pointerup="release" @pointercancel="from = null">
      <img :src="source" :alt="description" draggable="false">
      <button v-for="(box, index) in boxes" type="button" tabindex="-1" class="box"
              :class="box.state" :style="place(box.box)" @click="$emit('pick', index)">
        <span v-if="box.label">{{ box.label }}</span>
      </button>
      <div v-if="from" class="box current" :style="place(dragged)"></div>
    </div>`,
  props: {
    source: String,
    description: String,
    width: Number,
    height: Number,
    boxes: Array,
    marking: Boolean,
  },
  emits: ["pick", "mark"],
  data: () => ({ from: null, to: null }),
  computed: {
    dragged() {
      const [[x0, y0], [x1, y1]] = [this.from, this.to];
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
      const scale = (share, size) => Math.round(size * Math.max(0, Math.min(1, share)));
      return [
        scale((clientX - frame.left) / frame.width, this.width),
        scale((clientY - frame.top) / frame.height, this.height),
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
      if (!this.from) return;
      const smallest = (SMALLEST_BOX * this.width) / this.$el.clientWidth;
      if (Math.min(...this.dragged.slice(2)) >= smallest) this.$emit("mark", this.dragged);
      this.from = null;
    },
  },
};
