// A page's numbers as a table. It is one component because a page may have a thousand cells.
// Each cell is null, { heading }, or { text, state, name } for one that can be chosen.

export default {
  template: `
    <div class="scroll cells">
      <table>
        <tr v-for="(cells, row) in rows">
          <template v-for="(cell, column) in cells">
            <th v-if="cell?.heading">{{ cell.heading }}</th>
            <td v-else>
              <button v-if="cell" type="button" :class="cell.state" :aria-label="cell.name"
                      @click="$emit('pick', row, column)">{{ cell.text }}</button>
            </td>
          </template>
        </tr>
      </table>
    </div>`,
  props: { rows: Array },
  emits: ["pick"],
  mounted() {
    this.reveal();
  },
  watch: {
    rows: { handler: "reveal", flush: "post" },
  },
  methods: {
    // Not scrollIntoView, which would move the whole page too.
    reveal() {
      const cell = this.$el.querySelector(".current")?.parentElement;
      if (!cell) return;
      this.$el.scrollTo(
        cell.offsetLeft - (this.$el.clientWidth - cell.offsetWidth) / 2,
        cell.offsetTop - (this.$el.clientHeight - cell.offsetHeight) / 2,
      );
    },
  },
};
