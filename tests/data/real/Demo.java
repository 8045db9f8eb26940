/** Spins for as many milliseconds as its argument says. */
public final class Demo {
    private static volatile long turns;

    private Demo() {}

    private static void spin() {
        for (int turn = 0; turn < 100_000; turn++) {
            turns = turn;
        }
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000;
        while (System.nanoTime() < end) {
            spin();
        }
    }
}
