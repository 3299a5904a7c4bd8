import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.StringJoiner;
import java.util.function.LongSupplier;
import weka.classifiers.Classifier;
import weka.classifiers.trees.LMT;
import weka.classifiers.trees.M5P;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Each input line is "SECONDS DIRECTORY". A model is fitted on the directory's train.arff until that time is spent,
 * and one line is printed: the shortest fit time, then the predictions or class probabilities for test.arff.
 * A numeric target selects M5P, timed by the wall clock; a categorical one selects LMT, timed in thread CPU time.
 */
public class WekaDriver {
    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] request = line.split(" ", 2);
            Instances train = read(request[1] + "/train.arff");
            boolean isRegression = train.classAttribute().isNumeric();
            LongSupplier clock =
                isRegression ? System::nanoTime : ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime;
            Classifier model;
            double best = Double.POSITIVE_INFINITY;
            double spent = 0;
            do {
                model = isRegression ? new M5P() : new LMT();
                long start = clock.getAsLong();
                model.buildClassifier(train);
                double seconds = (clock.getAsLong() - start) / 1e9;
                best = Math.min(best, seconds);
                spent += seconds;
            } while (spent < Double.parseDouble(request[0]));
            StringJoiner answer = new StringJoiner(" ").add(Double.toString(best));
            for (Instance row : read(request[1] + "/test.arff")) {
                for (double value : model.distributionForInstance(row)) {
                    answer.add(Double.toString(value));
                }
            }
            System.out.println(answer);
        }
    }

    private static Instances read(String path) throws Exception {
        try (BufferedReader file = new BufferedReader(new FileReader(path))) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }
}
