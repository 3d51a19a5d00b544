import edu.mit.csail.sdg.alloy4.A4Reporter;
import edu.mit.csail.sdg.ast.Module;
import edu.mit.csail.sdg.parser.CompUtil;
import edu.mit.csail.sdg.translator.A4Options;
import edu.mit.csail.sdg.translator.A4Solution;
import edu.mit.csail.sdg.translator.TranslateAlloyToKodkod;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Times Alloy on one command. The arguments are a small module to warm up on, the module to time, the number
 * of instances wanted, and a limit in seconds. It prints the SAT solver, the seconds that the solving thread
 * spent translating and solving, and the number of instances, which is -1 if the limit was reached.
 */
public class Alloy {
    static final long MAIN = Thread.currentThread().getId();
    static volatile double started = Double.POSITIVE_INFINITY;
    static String solver = "MiniSat";

    static double clock() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(MAIN) / 1e9;
    }

    /** Alloy 6.2 names its solvers in another way than 6.0 and 6.1, and unpacks them itself. */
    static A4Options options() throws Exception {
        A4Options options = new A4Options();
        var field = A4Options.class.getField("solver");
        if (field.getType().getSimpleName().equals("SATFactory")) {
            field.set(options, field.getType().getMethod("get", String.class).invoke(null, "minisat"));
            return options;
        }
        try (InputStream library = ClassLoader.getSystemResourceAsStream("amd64-linux/libminisat.so")) {
            Path folder = Path.of(System.getProperty("java.library.path"));
            Files.copy(library, folder.resolve("libminisat.so"), StandardCopyOption.REPLACE_EXISTING);
            System.loadLibrary("minisat");
            field.set(options, field.getType().getField("MiniSatJNI").get(null));
        } catch (NullPointerException | UnsatisfiedLinkError notThisPlatform) {
            solver = "SAT4J";
        }
        return options;
    }

    static int solve(Module module, A4Options options, int wanted) {
        A4Solution solution = TranslateAlloyToKodkod.execute_command(
            A4Reporter.NOP, module.getAllReachableSigs(), module.getAllCommands().get(0), options);
        int found = 0;
        while (solution.satisfiable() && ++found < wanted) {
            solution = solution.next();
        }
        return found;
    }

    public static void main(String[] arguments) throws Exception {
        Module small = CompUtil.parseEverything_fromFile(A4Reporter.NOP, null, arguments[0]);
        Module module = CompUtil.parseEverything_fromFile(A4Reporter.NOP, null, arguments[1]);
        int wanted = Integer.parseInt(arguments[2]);
        double limit = Double.parseDouble(arguments[3]);
        A4Options options = options();
        for (int round = 0; round < 20; round++) {
            solve(small, options, Math.min(wanted, 20));
        }
        Thread watchdog = new Thread(() -> {
            while (clock() - started < limit) {
                java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);
            }
            System.out.println(solver + " " + limit + " -1");
            Runtime.getRuntime().halt(0);
        });
        watchdog.setDaemon(true);
        watchdog.start();
        double best = Double.POSITIVE_INFINITY, total = 0;
        int found = 0;
        for (int round = 0; round < 5 && total < 2; round++) {
            started = clock();
            found = solve(module, options, wanted);
            double seconds = clock() - started;
            best = Math.min(best, seconds);
            total += seconds;
        }
        System.out.println(solver + " " + best + " " + found);
    }
}
