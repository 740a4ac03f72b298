// A plotting library would add megabytes to the page, and a WebGL context for each view.
for (const canvas of document.querySelectorAll("canvas[data-points]")) {
  const points = JSON.parse(canvas.dataset.points);
  const pen = canvas.getContext("2d");
  const lengths = points.map(([x, y, z]) => Math.hypot(x, y, z)).sort((a, b) => a - b);
  const reach = lengths[Math.floor(0.97 * lengths.length)] || 1;
  let yaw = 0.5, pitch = 0.35;

  const project = ([x, y, z]) => {
    const across = x * Math.cos(yaw) + z * Math.sin(yaw), away = z * Math.cos(yaw) - x * Math.sin(yaw);
    const up = y * Math.cos(pitch) - away * Math.sin(pitch), scale = 0.46 * canvas.height / reach;
    return [canvas.width / 2 + scale * across, canvas.height / 2 - scale * up];
  };
  const turn = (right, down) => {
    yaw += right;
    pitch += down;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.font = "20px sans-serif";
    pen.strokeStyle = pen.fillStyle = "#666";
    for (const axis of [0, 1, 2]) {
      const end = (side) => project([0, 1, 2].map((other) => (other === axis) * side * reach));
      pen.beginPath();
      pen.moveTo(...end(-1));
      pen.lineTo(...end(1));
      pen.stroke();
      pen.fillText(`PLS ${axis + 1}`, ...end(1));
    }
    for (const point of points) {
      const [x, y] = project(point);
      pen.fillStyle = point[3] ? "#0072B2B0" : "#D55E00B0";
      pen.beginPath();
      point[3] ? pen.arc(x, y, 5, 0, 2 * Math.PI) : pen.rect(x - 4, y - 4, 8, 8);
      pen.fill();
    }
  };
  canvas.onpointermove = (event) => event.buttons && turn(event.movementX / 150, event.movementY / 150);
  canvas.onkeydown = (event) => {
    const step = {ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1]}[event.key];
    if (step) turn(...step);
    return !step;
  };
  turn(0, 0);
}
