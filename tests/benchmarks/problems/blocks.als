sig Name {}
sig System { blocks: set Block, signals: set Signal }
abstract sig Block { name: one Name, ins: set InPort, outs: set OutPort }
sig In extends Block {} { no ins and one outs }
sig Out extends Block {} { one ins and no outs }
sig Sum extends Block {} { not lone ins and #ins >= 2 and #ins <= 3 and one outs }
sig Gain extends Block { k: one Int } { one ins and one outs and k >= 2 and k <= 5 }
sig Delay extends Block {} { one ins and one outs }
sig InPort {}
sig OutPort {}
sig Signal { source: one OutPort, target: one InPort }

fun feeds: Block -> Block { outs.~source.target.~ins }

fact {
    all b: Block | one blocks.b
    all s: Signal | one signals.s
    all p: InPort | one ins.p and one target.p
    all p: OutPort | one outs.p and some source.p
    all n: Name | lone name.n
    no iden & ^(feeds :> (Block - Delay))
    all g: Gain, h: g.feeds & Gain | g.k < h.k
}
