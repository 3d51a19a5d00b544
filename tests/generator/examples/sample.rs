//! Prints the case of each seed: `BACKCHAIN_SEED=7 cargo run -p backchain-generator --example sample`.

use backchain_generator::{Generator, Options, seeds};

fn main() {
    for seed in seeds(1) {
        let mut generator = Generator::new(seed, Options::ALL);
        let chain = generator.chain(1);
        let post = generator.two_sided(chain.source(), chain.target());
        println!("{chain}{}\n{:?}", post.text, generator.input(&chain, 6));
    }
}
