// What an anonymous visitor has said. It fires "change" after every answer.

export class Visitor extends EventTarget {
  /** Ratings and comparisons in the API's shapes, the oldest first. */
  answers = [];
  /** Items not to ask about again. */
  skipped = [];

  ratingOf(item) {
    return this.answers.find((answer) => answer.item === item)?.rating ?? 0;
  }

  statements() {
    return {
      ratings: this.answers.filter((answer) => "rating" in answer),
      comparisons: this.answers.filter((answer) => "winner" in answer),
    };
  }

  rate(item, rating) {
    const others = this.answers.filter((answer) => answer.item !== item);
    this.#become([...others, { item, rating, timestamp: new Date() }]);
  }

  prefer(winner, loser) {
    this.#become([...this.answers, { winner, loser, timestamp: new Date() }]);
  }

  retract(answer) {
    this.#become(this.answers.filter((other) => other !== answer));
  }

  skip(...items) {
    this.#become(this.answers, [...this.skipped, ...items]);
  }

  forget() {
    this.#become([], []);
  }

  #become(answers, skipped = this.skipped) {
    Object.assign(this, { answers, skipped });
    this.dispatchEvent(new Event("change"));
  }
}
