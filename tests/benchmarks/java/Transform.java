import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.eclipse.emf.ecore.*;
import org.eclipse.emf.ecore.resource.Resource;
import org.eclipse.emf.ecore.util.InternalEList;

/**
 * Hand-written transformations on dynamic EMF. The arguments are a case, its two metamodels, an input,
 * an output and a number of rounds; or `load`, a metamodel and a model.
 *
 * <p>A round prints the seconds of load, transform and save on this thread, so the time of the
 * collector and the compiler is not held against Java. `load` prints the number of roots. The last
 * line is the peak of memory, in bytes.
 */
public class Transform {
    static EPackage source, target;

    static EClass type(EPackage in, String name) {
        return (EClass) in.getEClassifier(name);
    }

    static EStructuralFeature feature(EPackage in, String owner, String name) {
        return type(in, owner).getEStructuralFeature(name);
    }

    @SuppressWarnings("unchecked")
    static InternalEList<EObject> list(EObject owner, EStructuralFeature feature) {
        return (InternalEList<EObject>) owner.eGet(feature);
    }

    static EObject named(EClass type, EStructuralFeature name, Object value) {
        EObject made = target.getEFactoryInstance().create(type);
        made.eSet(name, value);
        return made;
    }

    static void families(List<EObject> roots, InternalEList<EObject> out) {
        EStructuralFeature last = feature(source, "Family", "lastName"), first = feature(source, "Member", "firstName"),
            father = feature(source, "Family", "father"), mother = feature(source, "Family", "mother"),
            sons = feature(source, "Family", "sons"), daughters = feature(source, "Family", "daughters"),
            full = feature(target, "Person", "fullName");
        EClass male = type(target, "Male"), female = type(target, "Female");
        for (EObject family : roots) {
            String name = (String) family.eGet(last);
            out.addUnique(named(male, full, ((EObject) family.eGet(father)).eGet(first) + " " + name));
            out.addUnique(named(female, full, ((EObject) family.eGet(mother)).eGet(first) + " " + name));
            for (EObject son : list(family, sons)) out.addUnique(named(male, full, son.eGet(first) + " " + name));
            for (EObject daughter : list(family, daughters)) out.addUnique(named(female, full, daughter.eGet(first) + " " + name));
        }
    }

    static void classes(List<EObject> roots, InternalEList<EObject> out) {
        EStructuralFeature name = feature(source, "NamedElt", "name"), attr = feature(source, "Class", "attr"),
            isMany = feature(source, "Attribute", "multiValued"), typeOf = feature(source, "Attribute", "type"),
            label = feature(target, "Named", "name"), col = feature(target, "Table", "col"),
            key = feature(target, "Table", "key"), columnType = feature(target, "Column", "type");
        EClass dataType = type(source, "DataType"), table = type(target, "Table"),
            column = type(target, "Column"), type = type(target, "Type");
        Map<EObject, EObject> types = new IdentityHashMap<>();
        EObject integer = null;
        for (EObject each : roots) {
            if (each.eClass() != dataType) continue;
            EObject made = named(type, label, each.eGet(name));
            if ("Integer".equals(each.eGet(name))) integer = made;
            types.put(each, made);
            out.addUnique(made);
        }
        for (EObject each : roots) {
            if (each.eClass() == dataType) continue;
            String owner = (String) each.eGet(name);
            EObject own = named(table, label, owner), id = named(column, label, "objectId");
            id.eSet(columnType, integer);
            list(own, col).addUnique(id);
            list(own, key).addUnique(id);
            out.addUnique(own);
            for (EObject attribute : list(each, attr)) {
                String called = (String) attribute.eGet(name);
                EObject plain = types.get(attribute.eGet(typeOf)), holder = own;
                if ((Boolean) attribute.eGet(isMany)) {
                    holder = named(table, label, owner + "_" + called);
                    EObject ownerId = named(column, label, owner + "Id");
                    ownerId.eSet(columnType, integer);
                    list(holder, col).addUnique(ownerId);
                    out.addUnique(holder);
                }
                EObject value = named(column, label, plain == null ? called + "Id" : called);
                value.eSet(columnType, plain == null ? integer : plain);
                list(holder, col).addUnique(value);
            }
        }
    }

    static Resource load(String file) throws IOException {
        Resource resource = new Emf.Fast(file);
        resource.load(Emf.LOADING);
        return resource;
    }

    static double now() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    }

    static void round(String which, String from, String to) throws IOException {
        double start = now();
        Resource input = load(from), output = new Emf.Fast(to);
        double loaded = now();
        InternalEList<EObject> roots = (InternalEList<EObject>) output.getContents();
        if (which.equals("Families2Persons")) families(input.getContents(), roots);
        else classes(input.getContents(), roots);
        double transformed = now();
        output.save(Emf.SAVING);
        System.out.println((loaded - start) + " " + (transformed - loaded) + " " + (now() - transformed));
    }

    public static void main(String[] arguments) throws IOException {
        source = Emf.register(arguments[1]);
        if (arguments[0].equals("load")) {
            Resource resource = load(arguments[2]);
            if (!resource.getErrors().isEmpty()) throw new IOException(resource.getErrors().toString());
            System.out.println(resource.getContents().size());
        } else {
            target = Emf.register(arguments[2]);
            for (int left = Integer.parseInt(arguments[5]); left > 0; left--) round(arguments[0], arguments[3], arguments[4]);
        }
        Path status = Path.of("/proc/self/status");
        String peak = Files.exists(status) ? Files.readString(status).split("VmHWM:\\s*")[1].split(" ")[0] : "NaN";
        System.out.println(Double.parseDouble(peak) * 1024);
    }
}
