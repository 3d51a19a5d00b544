enum Name { Ada, Ben, Cleo, Dan, Eve, Finn, Gus, Hal }
sig Family { disj father, mother, sons, daughters: set Member } { one father and one mother }
sig Member { name: one Name }

fun members: Family -> Member { father + mother + sons + daughters }

fact {
    all m: Member | one members.m
    all f: Family, n: Name | lone f.members & name.n
}
