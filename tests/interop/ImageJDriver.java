// Opens and saves files with ImageJ, for imagej_driver.py. A request is a line of fields between tabs: "read" or
// "write", the image's path, the path of its bare pixels, and settings as name=a|b. An answer is a line of JSON.
import ij.CompositeImage;
import ij.IJ;
import ij.ImagePlus;
import ij.io.FileSaver;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import ij.process.LUT;
import java.awt.Color;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.stream.Collectors;

public class ImageJDriver {
    public static void main(String[] arguments) throws IOException {
        PrintStream answers = System.out;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setOut(new PrintStream(log, true));
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; log.reset()) {
            String[] fields = line.split("\t");
            Map<String, Object> answer;
            try {
                answer = fields[0].equals("read") ? read(fields[1], fields[2]) : write(fields);
            } catch (Exception failure) {
                answer = Map.of("error", failure + " " + log);
            }
            answers.println(json(answer));
        }
    }

    static Map<String, Object> read(String path, String pixels) throws IOException {
        File file = new File(path);
        ImagePlus image = new Opener().openTiff(file.getParent() + "/", file.getName());
        if (image == null)
            throw new IOException("it does not open");
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(pixels)))) {
            for (int n = 1; n <= image.getStackSize(); n++) {
                ImageProcessor plane = image.getStack().getProcessor(n);
                // For floating point, get() gives the bits.
                for (int i = 0; i < plane.getPixelCount(); i++)
                    for (int shift = image.getBitDepth() - 8; shift >= 0; shift -= 8)
                        out.write(plane.get(i) >> shift);
            }
        }
        return describe(image);
    }

    static Map<String, Object> describe(ImagePlus image) {
        Calibration scale = image.getCalibration();
        Map<String, Object> facts = new HashMap<>();
        facts.put("width", image.getWidth());
        facts.put("height", image.getHeight());
        facts.put("channels", image.getNChannels());
        facts.put("slices", image.getNSlices());
        facts.put("frames", image.getNFrames());
        facts.put("bits", image.getBitDepth());
        facts.put("spacing", List.of(scale.pixelWidth, scale.pixelHeight, scale.pixelDepth));
        facts.put("units", List.of(scale.getXUnit(), scale.getYUnit(), scale.getZUnit()));
        facts.put("origin", List.of(scale.xOrigin, scale.yOrigin, scale.zOrigin));
        facts.put("interval", scale.frameInterval);
        facts.put("time_unit", scale.getTimeUnit());
        facts.put("value_unit", scale.getValueUnit());
        facts.put("value_of_100", scale.getCValue(100));
        facts.put("inverted", image.isInvertedLut());
        facts.put("info", image.getProperty("Info"));
        facts.put("mode", image.isComposite() ? ((CompositeImage) image).getModeAsString() : null);
        List<Object> labels = new ArrayList<>(), colours = new ArrayList<>(), ranges = new ArrayList<>();
        for (int n = 1; n <= image.getStackSize(); n++)
            labels.add(image.getStack().getSliceLabel(n));
        for (LUT table : image.getLuts()) {
            colours.add(String.format("%06x", table.getRGB(255) & 0xffffff));
            ranges.add(List.of(table.min, table.max));
        }
        facts.put("labels", labels);
        facts.put("colours", colours); // of the last entry in each channel's table
        facts.put("ranges", ranges);
        return facts;
    }

    static Map<String, Object> write(String[] fields) throws IOException {
        Map<String, String[]> settings = new LinkedHashMap<>();
        for (String field : Arrays.copyOfRange(fields, 3, fields.length))
            settings.put(field.split("=")[0], field.split("=", 2)[1].split("\\|"));
        int[] shape = Arrays.stream(settings.remove("shape")).mapToInt(Integer::parseInt).toArray();
        int bits = Integer.parseInt(settings.remove("bits")[0]);
        ImagePlus image = IJ.createImage("", shape[4], shape[3], shape[0] * shape[1] * shape[2], bits);
        image.setDimensions(shape[2], shape[1], shape[0]);
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(fields[2])))) {
            for (int n = 1; n <= image.getStackSize(); n++) {
                ImageProcessor plane = image.getStack().getProcessor(n);
                for (int i = 0; i < plane.getPixelCount(); i++)
                    plane.set(i, bits == 8 ? in.read() : bits == 16 ? in.readUnsignedShort() : in.readInt());
            }
        }
        image.setOpenAsHyperStack(image.getNDimensions() > 3);
        if (shape[2] > 1)
            image = new CompositeImage(image, IJ.COMPOSITE);
        for (String name : settings.keySet())
            apply(image, name, settings.get(name));
        if (!new FileSaver(image).saveAsTiff(fields[1]))
            throw new IOException("it cannot be saved");
        return Map.of();
    }

    static void apply(ImagePlus image, String name, String[] texts) {
        Calibration scale = image.getCalibration();
        double[] numbers = Arrays.stream(texts).mapToDouble(ij.util.Tools::parseDouble).toArray();
        switch (name) {
            case "spacing" -> {
                scale.pixelWidth = numbers[0];
                scale.pixelHeight = numbers[1];
                scale.pixelDepth = numbers[2];
            }
            case "origin" -> {
                scale.xOrigin = numbers[0];
                scale.yOrigin = numbers[1];
                scale.zOrigin = numbers[2];
            }
            case "unit" -> scale.setUnit(texts[0]);
            case "interval" -> scale.frameInterval = numbers[0];
            case "time_unit" -> scale.setTimeUnit(texts[0]);
            case "line" -> scale.setFunction(Calibration.STRAIGHT_LINE, Arrays.copyOf(numbers, 2), texts[2]);
            case "info" -> image.setProperty("Info", texts[0]);
            case "labels" -> {
                for (int i = 0; i < texts.length; i++)
                    image.getStack().setSliceLabel(texts[i], i + 1);
            }
            case "colours" -> colour(image, texts);
            default -> throw new IllegalArgumentException(name);
        }
    }

    // Each channel's is "rrggbb least greatest".
    static void colour(ImagePlus image, String[] texts) {
        for (int c = 0; c < texts.length; c++) {
            String[] parts = texts[c].split(" ");
            LUT table = LUT.createLutFromColor(new Color(Integer.parseInt(parts[0], 16)));
            table.min = Double.parseDouble(parts[1]);
            table.max = Double.parseDouble(parts[2]);
            if (image.isComposite())
                ((CompositeImage) image).setChannelLut(table, c + 1);
            else
                image.setLut(table);
        }
    }

    static String json(Object value) {
        if (value instanceof Map<?, ?> map)
            return map.keySet().stream().map(key -> json(key) + ":" + json(map.get(key)))
                .collect(Collectors.joining(",", "{", "}"));
        if (value instanceof List<?> list)
            return list.stream().map(ImageJDriver::json).collect(Collectors.joining(",", "[", "]"));
        if (value instanceof String text)
            return text.chars().mapToObj(c -> String.format("\\u%04x", c)).collect(Collectors.joining("", "\"", "\""));
        return String.valueOf(value);
    }
}
