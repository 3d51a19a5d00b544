enum Name { bin, doc, etc, lib, src, tmp }
abstract sig Entry { name: one Name, parent: lone Folder }
sig Folder extends Entry {}
sig File extends Entry {}
sig Link extends Entry { target: one Entry }

fact {
    no iden & ^parent
    one e: Entry | no e.parent
    all e: File + Link | some e.parent
    all f: Folder | some parent.f
    all f: Folder, n: Name | lone parent.f & name.n
    all l: Link | l.target not in Link + l.^parent and l.target.parent != l.parent
}
